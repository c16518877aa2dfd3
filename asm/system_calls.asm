; The little of Linux that a kernel with `calls_system` needs (efi/x86/system_calls.h).

%include "runner/lib/macros.inc"
%include "offsets.inc" ; made from efi/x86/offsets.c

extern demand_page, demand_entry, trap_page_fault

%define CALL_MMAP 9
%define PRESENT 1

; It stays on the caller's stack, and does not touch it.
function system_call_entry
    cmp eax, CALL_MMAP
    mov eax, 0
    jne .done
    mov rax, [demand_entry]
    and byte [rax], ~PRESENT
    mov rax, [demand_page]
    invlpg [rax]
.done:
    o64 sysret

; The stack holds an error code, and the CPU's frame.
function page_fault_entry
    push rax
    mov rax, cr2
    cmp rax, [demand_page]
    mov rax, [demand_entry]
    jne .elsewhere
    or byte [rax], PRESENT
    pop rax
    add rsp, 8
    iretq
.elsewhere:
    pop rax
    jmp trap_page_fault
