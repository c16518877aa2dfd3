; The NMI entries. Overflow interrupts are NMIs, so that windows run with interrupts off.
; While the probe is armed (efi/x86/probe.c), the IDT leads to the overflow handler that does just what it asks.

%include "runner/lib/macros.inc"
%include "offsets.inc" ; made from efi/x86/offsets.c

extern probe, probe_task, trap_other_nmi, trap_tables

; Any NMI but an expected overflow.
function nmi_entry
    handle_in_c trap_other_nmi

%define setting(field) [probe + PROBE_ %+ field]
; The sample lies below the stack pointer, where it is safe: every gate switches stacks.
%define sample(field) [rsp - SAMPLE_SAVED + SAMPLE_ %+ field]
%define sample_high(field) [rsp - SAMPLE_SAVED + 4 + SAMPLE_ %+ field]
%define setting_high(field) [probe + 4 + PROBE_ %+ field]

%macro read_into 2 ; the probe's MSR, the sample's field
    mov ecx, setting(%1)
    rdmsr
    mov sample(%2), eax
    mov sample_high(%2), edx
%endmacro

%macro acknowledge 0
    %if ACK == ACK_LOW
        mov ecx, setting(STATUS_MSR)
        rdmsr
        mov sample(STATUS), eax
        xor edx, edx
    %else
        read_into STATUS_MSR, STATUS
    %endif
    %if ACK != ACK_ALL
        and eax, setting(ACK_MASK)
    %endif
    %if ACK == ACK_BITS
        and edx, setting_high(ACK_MASK)
    %endif
    mov ecx, setting(ACK_MSR)
    wrmsr
%endmacro

%macro unmask 1 ; the sample's field for the LVT entry as it was
    %if DOES & DOES_X2APIC
        mov ecx, X2APIC_LVT_PERFORMANCE
        %if ACK == ACK_LOW
            xor edx, edx
        %else
            rdmsr
            mov sample(%1), eax
        %endif
        mov eax, LVT_NMI
        wrmsr
    %else
        mov rcx, setting(LVT)
        %if ACK != ACK_LOW
            mov edx, [rcx]
            mov sample(%1), edx
        %endif
        mov dword [rcx], LVT_NMI
    %endif
%endmacro

; Leaves the next preload in EDX:EAX. RDX holds the events until the next sample is due, and RAX those to arm.
%macro pace 0
    mov rax, sample(COUNTER)
    and rax, setting(MASK)
    xor rax, setting(SIGN)
    mov rdx, setting(BEYOND)
    add rdx, setting(SIGN)
    sub rdx, rax
    jg %%not_due
    add rdx, setting(PERIOD)
    cmovle rdx, setting(PERIOD)
%%not_due:
    mov setting(BEYOND), rdx
    mov rax, setting(SHORTEST)
    cmp rdx, rax
    cmovg rax, rdx
    xor edx, edx
    div qword setting(ALIGNMENT)
    mul qword setting(ALIGNMENT)
    sub rax, setting(LAG)
    sub setting(BEYOND), rax
    neg rax
    and rax, setting(MASK)
    mov rdx, rax
    shr rdx, 32
%endmacro

%macro overflow_handler 0
    push_all rax, rcx, rdx
    %if DOES & DOES_EARLY
        unmask EARLY_LVT
    %endif
    read_into GATE_MSR, GATE
    mov eax, setting(GATE_OFF)
    mov edx, setting_high(GATE_OFF)
    wrmsr
    %if ACK != ACK_IN_GATE
        acknowledge
    %endif
    read_into COUNTER_MSR, COUNTER
    mov sample(TURNS_LEFT), r15
    add qword [probe_task + TASK_SAMPLE_STACK], SAMPLE_SIZE
    cmp rsp, setting(LAST)
    jae storm

    %if DOES & DOES_RELOAD
        %if DOES & DOES_PACE
            pace
        %else
            mov eax, setting(RELOAD)
            mov edx, setting_high(RELOAD)
        %endif
        wrmsr
        %if DOES & DOES_TWICE
            wrmsr
        %endif
    %endif

    ; Unmask only now that the overflow is acknowledged, or the interrupt repeats (NetBurst; HSD91).
    unmask LVT

    ; The gate is put back as it was found, so that a late interrupt cannot open a closed window.
    mov ecx, setting(GATE_MSR)
    mov eax, sample(GATE)
    %if ACK == ACK_IN_GATE
        and eax, setting(GATE_KEEP)
    %endif
    mov edx, sample_high(GATE)
    wrmsr
    pop_all rax, rcx, rdx
    iretq
%endmacro

; The counter stays stopped, so the kernel runs to its end.
storm:
    mov dword sample(LVT), LVT_MASKED
    mov rax, setting(DISARMED_VECTOR)
    mov [trap_tables + SAMPLING_NMI], rax
    pop_all rax, rcx, rdx
    iretq

%assign DOES 0
%rep HANDLERS
    %assign ACK DOES & (DOES_X2APIC - 1)
    align 16, int3
    handler_%[DOES]:
    %if DOES & DOES_RELOAD || !(DOES & (DOES_TWICE | DOES_PACE))
        overflow_handler
    %endif
    %assign DOES DOES + 1
%endrep

align 4
global overflow_handlers:data hidden
overflow_handlers:
%assign DOES 0
%rep HANDLERS
    dd handler_%[DOES] - nmi_entry
    %assign DOES DOES + 1
%endrep
