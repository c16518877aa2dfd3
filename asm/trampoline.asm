; Takes an application processor from its start-up IPI to long mode. It runs from a copy in a page below 1 MiB,
; whose first bytes the boot processor fills in (Trampoline, in efi/x86/smp.h).

%include "runner/lib/macros.inc"
%include "offsets.inc" ; made from efi/x86/offsets.c

%define at(label) (label - trampoline_start)

function trampoline_start
bits 16
    jmp short .real
    times TRAMPOLINE_SIZE - at($) db 0
.real:
    cli
    mov ax, cs
    mov ds, ax
    movzx ebx, ax
    shl ebx, 4
    lea eax, [ebx + at(.gdt)]
    mov [at(.gdt_pointer) + 2], eax
    lea eax, [ebx + at(.long)]
    mov [at(.long_pointer)], eax
    o32 lgdt [at(.gdt_pointer)]
    mov eax, [TRAMPOLINE_CR4]
    mov cr4, eax
    mov eax, [TRAMPOLINE_PAGE_TABLE]
    mov cr3, eax
    mov ecx, MSR_EFER
    rdmsr
    or eax, EFER_LONG_MODE
    wrmsr
    mov eax, CR0_RUNNING ; also clears the cache-disable bits of a processor that never ran
    mov cr0, eax
    jmp dword far [at(.long_pointer)]
bits 64
.long:
    mov ebx, ebx
    xor eax, eax
    mov ss, eax
    mov rsp, [rbx + TRAMPOLINE_STACK]
    mov rdi, [rbx + TRAMPOLINE_CPU]
    call [rbx + TRAMPOLINE_ENTRY]

align 8
.gdt:
    dq 0, DESCRIPTOR_KERNEL_CODE
.gdt_pointer:
    dw 15
    dd 0
.long_pointer:
    dd 0
    dw KERNEL_CODE
function trampoline_end
