; A Multiboot kernel that counts a loop of 10^9 instructions. It prints `[` before, and after it `]`, or `!` if
; the counter is not exact. Without a PMU the writes do nothing, and the loop is the same.

bits 32
org 0x100000

%define TURNS 500000000
%define MAGIC 0x1badb002
%define FLAT  0x10000
%define COM1  0x3f8
%define EXIT  0xf4
%define PMC0        0xc1
%define PERFEVTSEL0 0x186
%define COUNT_INSTRUCTIONS 0x4300c0

header:
    dd MAGIC, FLAT, -(MAGIC + FLAT), header, header, 0, 0, start

start:
    mov dx, COM1
    mov al, '['
    out dx, al
    mov esi, TURNS
    mov ecx, PERFEVTSEL0
    mov eax, COUNT_INSTRUCTIONS
    xor edx, edx
    wrmsr
.turn:
    dec esi
    jnz .turn
    xor eax, eax
    wrmsr
    mov ecx, PMC0
    rdmsr
    cmp eax, 2 * TURNS + 2
    mov al, ']'
    je .print
    mov al, '!'
.print:
    mov dx, COM1
    out dx, al
    out EXIT, al
