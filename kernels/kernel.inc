; The frame of a kernel: a loop of known counts, with the two MSR writes that open and close its window.
; docs/kernels.md is the manual; runner/plan/kernel.h reads the header.

bits 64
default rel
org 0

section .text
section .map follows=.text align=2
kernel_map:
section .notes follows=.map align=1
section .tail follows=.notes align=1
kernel_size:
section .text

%define QUANTITIES instructions, branches, conditional, taken, not_taken, calls, returns, far, loads, stores, locked, x87
%assign KERNEL_FLAGS 0
%assign KERNEL_STEPS 0
%assign KEEPS_RCX 1
%assign PRIVILEGED 2
%assign MICROCODED 4
%assign USER_ONLY 8
%assign CALLS_SYSTEM 128
%assign TAKES_TICKS 256

; A frame may define these anew (host/pmuvet/plan/snippets.py).
%define kernel_variables ; between the header and the code
%define kernel_turn kernel_body ; where the loop's branch leads
%define kernel_epilogue ; after the window, unless it ended with #GP

%macro for_each_quantity 2-*
    %define %%action %1
    %rep %0 - 1
        %rotate 1
        %%action %1
    %endrep
%endmacro

%macro quantity_start 1
    %assign turn_%1 0
    %assign once_%1 0
%endmacro
%macro quantity_per_turn 1
    dd final_turn_%1
%endmacro
%macro quantity_once 1
    dd final_once_%1
%endmacro
%macro quantity_finish 1
    final_turn_%1 equ turn_%1
    final_once_%1 equ once_%1
%endmacro

%macro padded 2
    %strlen %%length %1
    %if %%length >= %2
        %fatal %1 is too long: the limit is %2 characters less one
    %endif
    db %1
    times %2 - %%length db 0
%endmacro

; kernel NAME, TURNS, ABOUT: the first line. Code between here and `body` runs before the window, in ring 0.
%macro kernel 3
    for_each_quantity quantity_start, QUANTITIES
    db "PVK1"
    dd kernel_size
    padded %1, 24
    padded %3, 80
    dd %2, kernel_setup, kernel_open, kernel_body, kernel_close, kernel_map, kernel_steps, kernel_flags
    for_each_quantity quantity_per_turn, QUANTITIES
    for_each_quantity quantity_once, QUANTITIES
    kernel_variables
kernel_setup:
%endmacro

; counts QUANTITY, N: the body does N of these in a turn.
%macro counts 2
    %ifndef turn_%1
        %fatal %1 is not one of QUANTITIES
    %endif
    %assign turn_%1 turn_%1 + %2
%endmacro

; The same for one of the host's further quantities (host/pmuvet/kernels.py), which the runner does not know.
%macro also_counts 2
    %assign %%number %2
    %defstr %%text %1=%[%%number]
    note %%text
%endmacro

; band QUANTITY, LEAST, MOST: a turn is expected to have so many on average, as decimal fractions.
%macro band 3
    %defstr %%text %1=%2:%3
    note %%text
%endmacro

%macro note 1
    [section .notes]
    db " ", %1, " "
    __?SECT?__
%endmacro

; The body leaves RCX alone, so the window need not load the MSR's number again.
%macro keeps_rcx 0
    %assign KERNEL_FLAGS KERNEL_FLAGS | KEEPS_RCX
%endmacro

; The body runs in ring 0 only.
%macro privileged 0
    %assign KERNEL_FLAGS KERNEL_FLAGS | PRIVILEGED
%endmacro

; The body runs in ring 3 only.
%macro user_only 0
    %assign KERNEL_FLAGS KERNEL_FLAGS | USER_ONLY
%endmacro

; The body's loads and stores are up to microcode, so none are declared and none expected.
%macro microcoded 0
    %assign KERNEL_FLAGS KERNEL_FLAGS | MICROCODED
%endmacro

; The body makes Linux's system calls, and may take page faults.
%macro calls_system 0
    %assign KERNEL_FLAGS KERNEL_FLAGS | CALLS_SYSTEM | USER_ONLY | MICROCODED
%endmacro

; The runner sends timer interrupts while it counts the body.
%macro takes_ticks 0
    %assign KERNEL_FLAGS KERNEL_FLAGS | TAKES_TICKS | USER_ONLY | MICROCODED
%endmacro

; step INSTRUCTION: notes its address. If a whole turn is steps, samples are placed to the instruction.
%macro step 1+
%%here:
    %1
    [section .map]
    dw %%here
    __?SECT?__
    %assign KERNEL_STEPS KERNEL_STEPS + 1
%endmacro

%macro body 0
    ret
    times (62 - ($ - $$)) & 63 int3 ; the turn starts a cache line
kernel_open:
    wrmsr
kernel_body:
%endmacro

; Closes the loop and the window. Subroutines and constants may follow.
; `end_body unfused` parts the branch from the instruction that sets its flags, so that no core fuses the two.
; Either way R15 changes just before the branch, which kernel_position relies on.
%macro end_body 0-1
    %if %0 == 0
        step dec r15
    %elifidn %1, unfused
        step test r15, ~1
        step lea r15, [r15 - 1]
        counts instructions, 1
    %else
        %fatal end_body takes `unfused` or nothing
    %endif
    step jnz kernel_turn
    counts instructions, 2
    counts branches, 1
    counts conditional, 1
    counts taken, 1
    %assign once_taken -1
    %assign once_not_taken 1

    mov eax, r12d
    mov edx, r13d
    %assign once_instructions 2
    %if !(KERNEL_FLAGS & KEEPS_RCX)
        mov ecx, r11d
        %assign once_instructions 3
    %endif
kernel_close:
    wrmsr ; in ring 3 this raises #GP, and the handler makes the write
    kernel_epilogue
    ret

    for_each_quantity quantity_finish, QUANTITIES
    kernel_flags equ KERNEL_FLAGS
    %if KERNEL_STEPS == turn_instructions
        kernel_steps equ KERNEL_STEPS
    %else
        kernel_steps equ 0
    %endif
%endmacro
