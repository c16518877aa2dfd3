/* What asm/ needs to know of C. */
#include "runner/lib/offsets.h"
#include "efi/x86/apic.h"
#include "efi/x86/probe.h"
#include "efi/x86/registers.h"
#include "efi/x86/smp.h"
#include "efi/x86/traps.h"

void offsets(void)
{
    VALUE(KERNEL_CODE);
    VALUE(KERNEL_DATA);
    VALUE(USER_CODE);
    VALUE(USER_DATA);
    VALUE(DESCRIPTOR_KERNEL_CODE);
    VALUE(CR0_RUNNING);
    VALUE(CR4_PAE);
    VALUE(CR4_FXSAVE);
    VALUE(DESCRIPTOR_KERNEL_DATA);
    VALUE(MSR_EFER);
    VALUE(EFER_LONG_MODE);
    VALUE(VECTOR_GENERAL_PROTECTION);
    VALUE(VECTOR_PAGE_FAULT);
    VALUE(VECTOR_SHUT);
    VALUE(TRAP_STUB_SIZE);
    VALUE(LVT_NMI);
    VALUE(LVT_MASKED);
    VALUE(KICK_NONE);
    VALUE(KICK_TAKEN);
    DEFINE("X2APIC_LVT_PERFORMANCE", X2APIC_MSR(APIC_LVT_PERFORMANCE));

    DEFINE("FRAME_SIZE", sizeof(Frame));
    OFFSET(FRAME_RIP, Frame, rip);
    OFFSET(FRAME_CS, Frame, cs);

    OFFSET(CPU_WINDOW, Cpu, window);
    OFFSET(CPU_RECOVER, Cpu, recover);
    OFFSET(CPU_KICK, Cpu, kick);
    OFFSET(CPU_WAKES, Cpu, wakes);

    OFFSET(WINDOW_SETUP, WindowCall, setup);
    OFFSET(WINDOW_OPEN, WindowCall, open);
    OFFSET(WINDOW_BODY, WindowCall, body);
    OFFSET(WINDOW_CLOSE, WindowCall, close);
    OFFSET(WINDOW_TURNS, WindowCall, turns);
    OFFSET(WINDOW_ON, WindowCall, on);
    OFFSET(WINDOW_OFF, WindowCall, off);
    OFFSET(WINDOW_MSR, WindowCall, msr);
    OFFSET(WINDOW_SCRATCH, WindowCall, scratch);
    OFFSET(WINDOW_SHARED, WindowCall, shared);
    OFFSET(WINDOW_USER_STACK, WindowCall, user_stack);
    OFFSET(WINDOW_RESUME, WindowCall, resume);

    VALUE(ACK_IN_GATE);
    VALUE(ACK_ALL);
    VALUE(ACK_BITS);
    VALUE(ACK_LOW);
    VALUE(DOES_X2APIC);
    VALUE(DOES_EARLY);
    VALUE(DOES_RELOAD);
    VALUE(DOES_TWICE);
    VALUE(DOES_PACE);
    VALUE(HANDLERS);
    DEFINE("SAMPLING_NMI", sizeof(VectorTable) * SAMPLING_TABLE + sizeof(uint64_t[VECTOR_NMI][2]));
    DEFINE("TASK_SAMPLE_STACK", offsetof(ProbeTask, state.interrupt_stacks[SAMPLE_STACK - 1]));

    OFFSET(PROBE_GATE_OFF, Probe, gate_off);
    OFFSET(PROBE_GATE_MSR, Probe, gate_msr);
    OFFSET(PROBE_GATE_KEEP, Probe, gate_keep);
    OFFSET(PROBE_STATUS_MSR, Probe, status_msr);
    OFFSET(PROBE_ACK_MSR, Probe, ack_msr);
    OFFSET(PROBE_ACK_MASK, Probe, ack_mask);
    OFFSET(PROBE_COUNTER_MSR, Probe, counter_msr);
    OFFSET(PROBE_RELOAD, Probe, reload);
    OFFSET(PROBE_MASK, Probe, mask);
    OFFSET(PROBE_SIGN, Probe, sign);
    OFFSET(PROBE_PERIOD, Probe, period);
    OFFSET(PROBE_SHORTEST, Probe, shortest);
    OFFSET(PROBE_ALIGNMENT, Probe, alignment);
    OFFSET(PROBE_LAG, Probe, lag);
    OFFSET(PROBE_BEYOND, Probe, beyond);
    OFFSET(PROBE_LVT, Probe, lvt);
    OFFSET(PROBE_LAST, Probe, last);
    OFFSET(PROBE_DISARMED_VECTOR, Probe, disarmed_vector);

    DEFINE("SAMPLE_SIZE", sizeof(Sample));
    OFFSET(SAMPLE_GATE, Sample, gate);
    OFFSET(SAMPLE_STATUS, Sample, status);
    OFFSET(SAMPLE_COUNTER, Sample, counter);
    OFFSET(SAMPLE_TURNS_LEFT, Sample, turns_left);
    OFFSET(SAMPLE_LVT, Sample, lvt);
    OFFSET(SAMPLE_EARLY_LVT, Sample, early_lvt);
    OFFSET(SAMPLE_SAVED, Sample, saved);

    DEFINE("TRAMPOLINE_SIZE", sizeof(Trampoline));
    OFFSET(TRAMPOLINE_PAGE_TABLE, Trampoline, page_table);
    OFFSET(TRAMPOLINE_CR4, Trampoline, cr4);
    OFFSET(TRAMPOLINE_STACK, Trampoline, stack);
    OFFSET(TRAMPOLINE_CPU, Trampoline, cpu);
    OFFSET(TRAMPOLINE_ENTRY, Trampoline, entry);
}
