; The measuring window under Linux: what runs around a kernel. kernels_overhead counts these instructions.
; Each function takes a KernelCall, which it keeps on top of the stack.

%include "runner/lib/macros.inc"
%include "offsets.inc" ; made from linux/offsets.c

; Leaves the KernelCall in R8 and the body's address in R9.
%macro set_up 0
    push_callee_saved
    push rdi
    mov r15, [rdi + CALL_TURNS]
    mov r14, [rdi + CALL_SCRATCH]
    mov r10, [rdi + CALL_SHARED]
    mov r8, [rdi + CALL_SETUP]
    call_set_up r8
    mov r8, [rsp]
    mov r9, [r8 + CALL_BODY]
%endmacro

%macro finish 0
    cld
    pop rdi
    pop_callee_saved
    ret
%endmacro

%macro load_system_call 1
    mov rax, [r8 + %1]
    mov rdi, [r8 + %1 + 8]
    mov rsi, [r8 + %1 + 16]
    mov rdx, [r8 + %1 + 24]
%endmacro

function call_plainly
    set_up
    call r9
    finish

; Reads every counter but the first into that array of the KernelCall in R8.
%macro read_others 1
    mov r11d, [r8 + CALL_COUNTER_COUNT]
%%next:
    dec r11d
    jz %%done
    mov ecx, [r8 + CALL_COUNTERS + 4 * r11]
    lfence
    rdpmc
    mov [r8 + %1 + 8 * r11], eax
    mov [r8 + %1 + 8 * r11 + 4], edx
    jmp %%next
%%done:
%endmacro

; No counter sees the set-up code, whose work may grow with the turns. The first counter is read innermost:
; its first reading waits in R12 and R13, which kernels leave alone, and its second RDPMC is in the kernel.
function call_between_rdpmcs
    set_up
    read_others CALL_BEFORE
    mov r11d, [r8 + CALL_COUNTERS]
    mov ecx, r11d
    call .open
    mov r8, [rsp]
    mov [r8 + CALL_BEFORE], r12d
    mov [r8 + CALL_BEFORE + 4], r13d
    mov [r8 + CALL_AFTER], eax
    mov [r8 + CALL_AFTER + 4], edx
    read_others CALL_AFTER
    finish
.open:
    lfence
    rdpmc
    lfence
    mov r12d, eax
    mov r13d, edx
    jmp r9

; A kernel with no turns, for call_between_rdpmcs.
function call_empty_body
    mov ecx, r11d
    lfence
    rdpmc
function call_empty_setup
    ret

; The kernel's set-up code may have left something in RDI and RSI.
function call_between_system_calls
    set_up
    mov r12, rdi
    mov r13, rsi
    load_system_call CALL_OPEN
    call .open
    mov r8, [rsp]
    load_system_call CALL_CLOSE
    syscall
    finish
.open:
    syscall
function call_lead
    mov rdi, r12
    mov rsi, r13
    jmp r9
function call_lead_end

initial_state
