; The NMI entry. Overflow interrupts are NMIs, so that windows run with interrupts off.
; It follows the Probe that the PMU driver filled in (efi/x86/probe.h), which lies just above its stack.

%include "common.inc"

extern trap_other_nmi

%define SAVED 4 * 8
%define frame(field) [rsp + SAVED + field]
%define probe(field) [rsp + SAVED + FRAME_SIZE + field]

%macro read_into 2 ; the probe's MSR, the sample's field
    mov ecx, probe(%1)
    rdmsr
    mov [rsi + %2], eax
    mov [rsi + %2 + 4], edx
%endmacro

function nmi_entry
    push_all rax, rcx, rdx, rsi
    mov rsi, probe(PROBE_NEXT)
    cmp rsi, probe(PROBE_END)
    jae .other

    ; The gate is put back as it was found, so that a late interrupt cannot open a closed window.
    read_into PROBE_GATE_MSR, SAMPLE_GATE
    mov eax, probe(PROBE_GATE_OFF)
    mov edx, probe(PROBE_GATE_OFF + 4)
    wrmsr
    read_into PROBE_STATUS_MSR, SAMPLE_STATUS
    mov ecx, probe(PROBE_ACK_MSR)
    jrcxz .acknowledged
    and eax, probe(PROBE_ACK_BITS)
    and edx, probe(PROBE_ACK_BITS + 4)
    wrmsr
.acknowledged:
    read_into PROBE_COUNTER_MSR, SAMPLE_COUNTER
    mov rax, frame(FRAME_RIP)
    mov [rsi + SAMPLE_RIP], rax
    mov [rsi + SAMPLE_TURNS_LEFT], r15
    lea rax, [rsi + SAMPLE_SIZE]
    mov probe(PROBE_NEXT), rax
    cmp rax, probe(PROBE_END)
    jae .storm

    mov ecx, probe(PROBE_LOAD_MSR)
    jrcxz .loaded
    cmp qword probe(PROBE_CHOOSE), 0
    jne .choose
.load:
    mov eax, probe(PROBE_RELOAD)
    mov edx, probe(PROBE_RELOAD + 4)
    wrmsr
    cmp byte probe(PROBE_LOAD_TWICE), 0
    je .loaded
    wrmsr
.loaded:

    ; Unmask only now that the overflow is acknowledged, or the interrupt repeats (NetBurst; HSD91).
    mov rax, probe(PROBE_LVT)
    test rax, rax
    jz .x2apic
    mov edx, [rax]
    mov [rsi + SAMPLE_LVT], edx
    mov dword [rax], LVT_NMI
.resume:
    mov ecx, probe(PROBE_GATE_MSR)
    mov eax, [rsi + SAMPLE_GATE]
    and eax, probe(PROBE_GATE_KEEP)
    mov edx, [rsi + SAMPLE_GATE + 4]
    wrmsr
.return:
    pop_all rax, rcx, rdx, rsi
    iretq

.x2apic:
    mov ecx, X2APIC_LVT_PERFORMANCE
    rdmsr
    mov [rsi + SAMPLE_LVT], eax
    mov eax, LVT_NMI
    wrmsr
    jmp .resume

.storm: ; the counter stays stopped, so the kernel runs to its end
    mov dword [rsi + SAMPLE_LVT], LVT_MASKED
    jmp .return

.choose:
    lea rdx, probe(0)
    mov rax, probe(PROBE_CHOOSE)
    call .in_c
    mov ecx, probe(PROBE_LOAD_MSR)
    jmp .load

.other:
    lea rdx, probe(0)
    lea rsi, frame(0)
    lea rax, [trap_other_nmi]
    call .in_c
    jmp .return

.in_c: ; rax(rdx, rsi). These pushes leave the stack on a 16-byte boundary.
    push_all rsi, rdi, r8, r9, r10, r11
    mov rdi, rdx
    cld
    call rax
    pop_all rsi, rdi, r8, r9, r10, r11
    ret
