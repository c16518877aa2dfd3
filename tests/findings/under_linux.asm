; A reader's own first process, which shares nothing with pmuvet. It runs steps.inc, prints what `read_again`
; found, and powers off.
bits 64
default rel
global _start

%macro system_call 1-6 0, 0, 0, 0, 0
    mov rdi, %2
    mov rsi, %3
    mov rdx, %4
    mov r10, %5
    mov r8, %6
    mov eax, %1
    syscall
%endmacro

; Takes perf_event_attr's type, config and word of flags.
%macro open 3
    mov dword [attr], %1
    mov qword [attr + 8], %2
    mov qword [attr + 40], %3
    system_call 298, attr, 0, 0, [leader], 0
    cmp qword [leader], -1
    jne %%member
    mov [leader], rax
%%member:
%endmacro

%macro read_first 0
    system_call 0, [measured], before, 8
%endmacro

%macro read_again 0
    system_call 0, [measured], after, 8
    mov rax, [after]
    sub rax, [before]
    lea rdi, [digits + 16]
    mov ecx, 10
%%digit:
    xor edx, edx
    div rcx
    dec rdi
    add dl, '0'
    mov [rdi], dl
    lea rdx, [digits]
    cmp rdi, rdx
    jne %%digit
    system_call 1, 1, line, line_end - line
%endmacro

section .data
attr: dd 0, 64
    times 56 db 0
first_cpu: dq 1
leader: dq -1
measured: dq 0
before: dq 0
after: dq 0
line: db "counted="
digits: times 16 db 0
    db 10
line_end:
scratch: times 4096 db 0

section .text
_start:
    lea r14, [scratch]
    system_call 203, 0, 8, first_cpu ; sched_setaffinity: `open` counts on CPU 0 alone.
%include "steps.inc"
    system_call 16, 1, 0x5409, 1 ; TCSBRK waits for the console.
    system_call 169, 0xfee1dead, 672274793, 0x4321fedc
