; A reader's own program, which shares nothing with pmuvet. It enters long mode, runs steps.inc, and prints
; each value that a `show` names on port 0xe9.
org 0x100000
bits 32
header:
    dd 0x1badb002, 1 << 16, -(0x1badb002 + (1 << 16)), header, header, 0, 0, start

%macro write_msr 2
    mov ecx, %1
    mov eax, %2 & 0xffffffff
    mov edx, %2 >> 32
    wrmsr
%endmacro

%macro show 2
    mov ecx, %2
    %1
    call print
%endmacro

start:
    mov dword [0x200000], 0x201003
    mov dword [0x201000], 0x202003
    mov dword [0x202000], 0x83
    mov dword [0x202008], 0x200083
    mov eax, 0x200000
    mov cr3, eax
    mov eax, 1 << 5
    mov cr4, eax
    write_msr 0xc0000080, 0x100
    mov eax, 0x80000011
    mov cr0, eax
    lgdt [table_register]
    jmp 8:long_mode

bits 64
long_mode:
    mov esp, 0x300000
    mov r14d, 0x300000
%include "steps.inc"
    mov al, 0
    out 0xf4, al
    hlt ; Newer QEMUs run on for a while before they exit.

; EDX:EAX, as eight bytes.
print:
    mov [0x2ff000], eax
    mov [0x2ff004], edx
    mov esi, 0x2ff000
    mov ecx, 8
    mov edx, 0xe9
    rep outsb
    ret

table:
    dq 0, 0x00209a0000000000
table_register:
    dw 15
    dd table
