/*
 * The processor that samples runs on an IDT and a task state of the probe's. So the handler finds all that it
 * needs at fixed addresses, and need not ask where it runs or whether it is armed.
 */
#include "efi/x86/probe.h"

#include "efi/x86/apic.h"
#include "efi/x86/traps.h"

IN_ASSEMBLY extern const uint8_t nmi_entry[];
IN_ASSEMBLY extern const int32_t overflow_handlers[HANDLERS]; /* from nmi_entry */

/* asm/nmi.asm uses these two. */
Probe probe;
ProbeTask probe_task;

static Sample *first;

/* The top of the next interrupt's stack. */
static volatile uint64_t *next_stack(void)
{
    return (uint64_t *)((char *)&probe_task + offsetof(ProbeTask, state.interrupt_stacks[SAMPLE_STACK - 1]));
}

void probe_attach(Cpu *cpu)
{
    cpu_use_task(cpu, &probe_task.state);
    traps_load(SAMPLING_TABLE);
}

void probe_detach(Cpu *cpu)
{
    traps_load(USUAL_TABLE);
    cpu_use_task(cpu, &cpu->task);
}

void probe_arm(const Probe *settings, Sample *samples, unsigned room)
{
    unsigned does =
        settings->ack | (apic_is_x2apic() ? DOES_X2APIC : 0) | (settings->unmasks_early ? DOES_EARLY : 0);
    if (settings->reloads)
        does |= DOES_RELOAD | (settings->load_twice ? DOES_TWICE : 0) | (settings->paces ? DOES_PACE : 0);
    probe = *settings;
    probe.lvt = apic_is_x2apic() ? NULL : (volatile uint32_t *)(apic_address() + APIC_LVT_PERFORMANCE);
    probe.last = &samples[room - 1];
    probe.disarmed_vector = traps_vector(nmi_entry, NMI_STACK);
    first = samples;
    *next_stack() = (uintptr_t)(samples + 1);
    traps_set_sampling_nmi(traps_vector(nmi_entry + overflow_handlers[does], SAMPLE_STACK));
}

void probe_disarm(void)
{
    traps_set_sampling_nmi(traps_vector(nmi_entry, NMI_STACK));
    first = NULL;
}

unsigned probe_count(void)
{
    return first ? (Sample *)*next_stack() - first - 1 : 0;
}
