; The entry from GRUB on a BIOS machine: from Multiboot2's 32-bit state to long mode and bios_main(info).

%include "runner/lib/macros.inc"
%include "offsets.inc" ; made from efi/x86/offsets.c

%define MULTIBOOT_MAGIC 0xe85250d6
%define LEAF_EXTENDED   0x80000000
%define HAS_LONG_MODE   29
%define TABLE           0x03 ; present, writable
%define LARGE_PAGE      0x83
%define SCREEN          0xb8000
%define WHITE_ON_RED    0x4f
%define LINE_CONTROL    3
%define LINE_STATUS     5
%define STATUS_IDLE     0x40

extern bios_main

section .multiboot alloc noexec nowrite progbits align=8
header:
    dd MULTIBOOT_MAGIC, 0, .end - header, -(MULTIBOOT_MAGIC + .end - header) & 0xffffffff
    dd 0, 8 ; no more tags
.end:

section .text
bits 32
function multiboot_entry
    cld
    mov esp, stack_top
    mov ebp, ebx
    mov eax, LEAF_EXTENDED
    cpuid
    cmp eax, LEAF_EXTENDED + 1
    jb no_long_mode
    mov eax, LEAF_EXTENDED + 1
    cpuid
    bt edx, HAS_LONG_MODE
    jnc no_long_mode

    mov dword [level4], level3 + TABLE
    %assign gib 0
    %rep 4
        mov dword [level3 + 8 * gib], level2 + 4096 * gib + TABLE
        %assign gib gib + 1
    %endrep
    mov edi, level2
    mov eax, LARGE_PAGE
.map:
    mov [edi], eax
    add edi, 8
    add eax, 1 << 21
    jnc .map

    lgdt [gdt_pointer]
    mov eax, CR4_PAE | CR4_FXSAVE
    mov cr4, eax
    mov eax, level4
    mov cr3, eax
    mov ecx, MSR_EFER
    rdmsr
    or eax, EFER_LONG_MODE
    wrmsr
    mov eax, CR0_RUNNING
    mov cr0, eax
    jmp KERNEL_CODE:long_mode

%macro out_at 2 ; the UART's register, a byte
    lea edx, [ebx + %1]
    mov al, %2
    out dx, al
%endmacro

; Says so on the screen and on the first two serial ports, at 115,200 baud.
no_long_mode:
    mov esi, apology
    mov edi, SCREEN
    mov ah, WHITE_ON_RED
.show:
    lodsb
    stosw
    cmp byte [esi], 13
    jne .show
    mov ebx, 0x3f8
    call apologise
    mov ebx, 0x2f8
    call apologise
.stop:
    hlt
    jmp .stop

apologise:
    out_at LINE_CONTROL, 0x80
    out_at 0, 1
    out_at 1, 0
    out_at LINE_CONTROL, 0x03
    mov esi, apology
.next:
    lea edx, [ebx + LINE_STATUS]
    mov ecx, 10000
.wait:
    in al, dx
    test al, STATUS_IDLE
    loopz .wait
    out_at 0, [esi]
    inc esi
    cmp byte [esi], 0
    jne .next
    ret

bits 64
long_mode:
    mov eax, KERNEL_DATA
    mov ss, eax
    mov ds, eax
    mov es, eax
    lea rsp, [stack_top]
    mov edi, ebp
    call bios_main

section .rodata
apology:
    db "pmuvet cannot run: this processor has no 64-bit mode.", 13, 10, 0
align 8, db 0
gdt:
    dq 0, DESCRIPTOR_KERNEL_CODE, DESCRIPTOR_KERNEL_DATA
gdt_pointer:
    dw $ - gdt - 1
    dd gdt

section .bss align=4096
level4: resb 4096
level3: resb 4096
level2: resb 4 * 4096
    resb 131072
stack_top:
