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

%macro unmask_xapic 1 ; the sample's field for the entry as it was; its address is in RCX
    mov edx, [rcx]
    mov [rsi + %1], edx
    mov dword [rcx], LVT_NMI
%endmacro

%macro unmask_x2apic 1
    mov ecx, X2APIC_LVT_PERFORMANCE
    rdmsr
    mov [rsi + %1], eax
    mov eax, LVT_NMI
    wrmsr
%endmacro

%macro reload 0
    mov eax, probe(PROBE_RELOAD)
    mov edx, probe(PROBE_RELOAD + 4)
    wrmsr
%endmacro

function nmi_entry
    push_all rax, rcx, rdx, rsi
    mov rsi, probe(PROBE_NEXT)
    cmp rsi, probe(PROBE_USUAL_END)
    jae .unusual

.serve:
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
    cmp byte probe(PROBE_LOAD_SLOWLY), 0
    jne .load_slowly
    reload
.loaded:

    ; Unmask only now that the overflow is acknowledged, or the interrupt repeats (NetBurst; HSD91).
    mov rcx, probe(PROBE_LVT)
    jrcxz .x2apic
    unmask_xapic SAMPLE_LVT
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
    unmask_x2apic SAMPLE_LVT
    jmp .resume

.storm: ; the counter stays stopped, so the kernel runs to its end
    mov dword [rsi + SAMPLE_LVT], LVT_MASKED
    jmp .return

.load_slowly:
    mov rax, probe(PROBE_CHOOSE)
    test rax, rax
    jz .twice
    lea rdx, probe(0)
    call .in_c
    mov ecx, probe(PROBE_LOAD_MSR)
    cmp byte probe(PROBE_LOAD_TWICE), 0
    jne .twice
    reload
    jmp .loaded
.twice:
    reload
    wrmsr
    jmp .loaded

.unusual: ; the probe is not armed, or the plan asks for the wrong order
    cmp rsi, probe(PROBE_END)
    jae .other
    mov rcx, probe(PROBE_LVT)
    jrcxz .early_x2apic
    unmask_xapic SAMPLE_EARLY_LVT
    jmp .serve
.early_x2apic:
    unmask_x2apic SAMPLE_EARLY_LVT
    jmp .serve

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
