; Enters the firmware's Multiboot2 ELF from a PVH boot, as Xen and vmm/ make one. The entry state, the note
; and hvm_start_info are those of Xen's docs/misc/pvh.pandoc and xen/include/public/arch-x86/hvm/start_info.h.
; host/pmuvet/image/pvh.py reads the first four words, and fills in the last of them.

%define NOTE_PHYS32_ENTRY 18
%define START_INFO_RSDP   32
%define RSDP_SIZE         36
%define MULTIBOOT_BOOTED  0x36d76289
%define TAG_MEMORY        6
%define TAG_RSDP          15
; Xen gives its first domain no memory map, so this much is taken for granted.
%define MEMORY_START      (2 << 20)
%define MEMORY_END        (256 << 20)

bits 32
org 1 << 20
    dd $$, start, note.end - note
firmware_entry:
    dd 0

note:
    dd 4, 4, NOTE_PHYS32_ENTRY, "Xen", start
.end:

start:
    cld
    mov esi, [ebx + START_INFO_RSDP]
    mov edi, information.rsdp
    mov ecx, RSDP_SIZE
    rep movsb
    mov eax, MULTIBOOT_BOOTED
    mov ebx, information
    jmp [firmware_entry]

align 8, db 0
information:
    dd .end - information, 0
    dd TAG_MEMORY, 40, 24, 0
    dq MEMORY_START, MEMORY_END - MEMORY_START, 1
    dd TAG_RSDP, 8 + RSDP_SIZE
.rsdp:
    times RSDP_SIZE db 0
    align 8, db 0
    dd 0, 8 ; no more tags
.end:
