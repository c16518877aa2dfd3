%include "kernel.inc"

%define CALL_GETPPID 110

kernel "system-calls", 100, "A system call that does next to nothing"
    counts instructions, 4
    counts branches, 1
    counts far, 1
    calls_system
body
    mov rbx, r11
    mov eax, CALL_GETPPID
    syscall
    mov r11, rbx
end_body
