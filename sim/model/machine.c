#include "machine.h"

#include "apic.h"
#include "firmware.h"
#include "msr.h"
#include "window.h"
#include <string.h>

void machine_init(struct machine *machine, const struct config *config, const struct guest *guest,
                  unsigned count)
{
    memset(machine, 0, sizeof *machine);
    machine->config = *config;
    machine->guest = guest;
    machine->count = count;
    machine_reset(machine);
}

void machine_reset(struct machine *machine)
{
    const struct config *config = &machine->config;
    unsigned threads = config->smt ? MAX_THREADS : 1;

    machine->smi_count = 0;
    machine->firmware_disturbed = false;
    memset(machine->cpus, 0, sizeof machine->cpus);
    for (unsigned i = 0; i < machine->count; i++) {
        struct cpu *cpu = &machine->cpus[i];
        cpu->machine = machine;
        cpu->type = config->profile->core;
        cpu->sibling = config->smt ? &machine->cpus[i ^ 1] : NULL;
        cpu->index = i;
        cpu->core = i / threads;
        cpu->thread = i % threads;
        cpu->errata.present = config->errata;
        msr_reset(cpu);
        firmware_start_counters(cpu);
    }
}

unsigned machine_active_threads(const struct cpu *cpu)
{
    return cpu->active + (cpu->sibling && cpu->sibling->active);
}

void machine_raise_pmi(struct cpu *cpu)
{
    if (cpu->pmi_pending)
        return;
    cpu->pmi_pending = true;
    cpu->skid_left = cpu->machine->config.fault[FAULT_SKID];
}

/* A halted thread retires nothing, so it has no skid. */
static void deliver_if_due(struct cpu *cpu)
{
    if (!cpu->pmi_pending || (cpu->skid_left && cpu->active))
        return;
    cpu->pmi_pending = false;
    cpu->in_handler |= window_is_open(cpu);
    cpu->machine->guest->interrupt(cpu->index);
}

struct activity machine_room(const struct machine *machine, const struct cpu *runner)
{
    struct activity room;

    memset(&room, 0xff, sizeof room);
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->count; cpu++)
        cpu->type->pmu->limit(cpu, runner, &room);
    if (runner->pmi_pending) {
        activity_limit(&room, SIGNAL_INSTRUCTIONS, runner->skid_left ? runner->skid_left - 1 : 0);
        activity_limit(&room, SIGNAL_PAUSES, 0);
    }
    return room;
}

void machine_retire(struct machine *machine, const struct span *span)
{
    struct cpu *runner = &machine->cpus[span->runner->index], *end = machine->cpus + machine->count;
    const uint64_t *done = span->activity.of;

    /* Skid is time: a guest that waits for a late interrupt in a PAUSE loop must get it. */
    uint64_t progress = done[SIGNAL_INSTRUCTIONS] + done[SIGNAL_PAUSES] * (PAUSE_TICKS - 1);
    runner->skid_left -= smaller(runner->skid_left, progress);

    for (struct cpu *cpu = machine->cpus; cpu < end; cpu++)
        if (!cpu->in_smm || !(cpu->debugctl & DEBUGCTL_FREEZE_IN_SMM))
            cpu->type->pmu->count(cpu, span);
    machine->clock += done[SIGNAL_TICKS];
    for (struct cpu *cpu = machine->cpus; cpu < end; cpu++)
        deliver_if_due(cpu);
}

void machine_halt(struct cpu *cpu)
{
    cpu->active = false;
    deliver_if_due(cpu);
}

void machine_stop(struct cpu *cpu)
{
    cpu->stopped = true;
    machine_halt(cpu);
}

/* Boot firmware does not know the processors yet, so it broadcasts its SIPIs. A booted program names one. */
void machine_start(struct cpu *cpu)
{
    const struct machine *machine = cpu->machine;

    if (!cpu->index || cpu->index != machine->config.fault[FAULT_DEAF_CPU])
        return;
    uint32_t command = machine->guest->apic_read(0, APIC_ICR);
    if (field(command, ICR_DELIVERY) == DELIVERY_STARTUP && !(command & ICR_SHORTHAND))
        machine_stop(cpu);
}

bool machine_is_busy(const struct machine *machine)
{
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->count; cpu++)
        if (cpu->pmi_pending || cpu->type->pmu->is_counting(cpu))
            return true;
    return false;
}
