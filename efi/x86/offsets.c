/* What asm/ needs to know of C. */
#include "lib/offsets.h"
#include "x86/apic.h"
#include "x86/registers.h"
#include "x86/smp.h"
#include "x86/traps.h"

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

    OFFSET(PROBE_NEXT, Probe, next);
    OFFSET(PROBE_END, Probe, end);
    OFFSET(PROBE_USUAL_END, Probe, usual_end);
    OFFSET(PROBE_LOAD_SLOWLY, Probe, load_slowly);
    OFFSET(PROBE_GATE_OFF, Probe, gate_off);
    OFFSET(PROBE_GATE_MSR, Probe, gate_msr);
    OFFSET(PROBE_GATE_KEEP, Probe, gate_keep);
    OFFSET(PROBE_STATUS_MSR, Probe, status_msr);
    OFFSET(PROBE_ACK_MSR, Probe, ack_msr);
    OFFSET(PROBE_ACK_BITS, Probe, ack_bits);
    OFFSET(PROBE_COUNTER_MSR, Probe, counter_msr);
    OFFSET(PROBE_LOAD_MSR, Probe, load_msr);
    OFFSET(PROBE_RELOAD, Probe, reload);
    OFFSET(PROBE_LOAD_TWICE, Probe, load_twice);
    OFFSET(PROBE_CHOOSE, Probe, choose);
    OFFSET(PROBE_LVT, Probe, lvt);

    DEFINE("SAMPLE_SIZE", sizeof(Sample));
    OFFSET(SAMPLE_GATE, Sample, gate);
    OFFSET(SAMPLE_STATUS, Sample, status);
    OFFSET(SAMPLE_COUNTER, Sample, counter);
    OFFSET(SAMPLE_RIP, Sample, rip);
    OFFSET(SAMPLE_TURNS_LEFT, Sample, turns_left);
    OFFSET(SAMPLE_EARLY_LVT, Sample, early_lvt);
    OFFSET(SAMPLE_LVT, Sample, lvt);

    DEFINE("TRAMPOLINE_SIZE", sizeof(Trampoline));
    OFFSET(TRAMPOLINE_PAGE_TABLE, Trampoline, page_table);
    OFFSET(TRAMPOLINE_CR4, Trampoline, cr4);
    OFFSET(TRAMPOLINE_STACK, Trampoline, stack);
    OFFSET(TRAMPOLINE_CPU, Trampoline, cpu);
    OFFSET(TRAMPOLINE_ENTRY, Trampoline, entry);
}
