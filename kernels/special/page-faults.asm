%include "kernel.inc"

%define CALL_MMAP 9
%define CALL_MUNMAP 11
%define READ_AND_WRITE 3
%define PRIVATE_AND_ANONYMOUS 0x22

kernel "page-faults", 20, "Maps a page, takes a fault on it, and unmaps it"
    counts instructions, 14
    counts branches, 2
    counts far, 2
    also_counts faults, 1
    calls_system
body
    mov rbx, r11
    mov eax, CALL_MMAP
    xor edi, edi
    mov esi, 4096
    mov edx, READ_AND_WRITE
    mov r10d, PRIVATE_AND_ANONYMOUS
    mov r8, -1
    xor r9d, r9d
    syscall
    mov [rax], esi
    mov rdi, rax
    mov eax, CALL_MUNMAP
    syscall
    mov r11, rbx
end_body
