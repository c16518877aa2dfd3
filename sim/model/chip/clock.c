#include "model/chip/clock.h"

#include "model/chip/msr.h"
#include "model/flaws/miscount.h"

enum { LONGEST_HALT_LATENCY = 1000 };

void clock_advance(struct machine *machine, const struct span *span)
{
    struct cpu *runner = &machine->cpus[span->runner->index], *end = machine->cpus + machine->count;
    uint64_t ticks = span->activity.of[SIGNAL_TICKS];
    struct span seen = *span;

    runner->halting = 0;
    if (span->activity.of[SIGNAL_IRETS])
        runner->in_foreign_nmi = false;
    pmi_advance(runner, &span->activity);
    ibs_count(runner, span);
    miscount(runner, &seen.activity);
    for (struct cpu *cpu = machine->cpus; cpu < end; cpu++)
        if (!cpu->in_smm || !(cpu->debugctl & DEBUGCTL_FREEZE_IN_SMM))
            cpu->type->pmu->count(cpu, &seen);
    machine->clock += ticks;
    for (struct cpu *cpu = machine->cpus; cpu < end; cpu++) {
        if (cpu->halting) {
            cpu->halting -= smaller(cpu->halting, ticks);
            cpu->active = cpu->halting;
        }
        pmi_deliver_if_due(cpu);
    }
}

void cpu_halt(struct cpu *cpu)
{
    cpu->halting = noise_below(cpu->machine, LONGEST_HALT_LATENCY);
    cpu->active = cpu->halting;
    pmi_deliver_if_due(cpu);
}

void cpu_stop(struct cpu *cpu)
{
    cpu->stopped = true;
    cpu_halt(cpu);
}
