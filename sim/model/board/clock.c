#include "model/board/clock.h"

#include "model/core/erratum.h"
#include "model/core/noise.h"
#include "model/core/pmi.h"
#include "model/counters/irperf.h"
#include "model/records/ibs.h"
#include "model/state/faults.h"

enum { LONGEST_HALT_LATENCY = 1000 };

/* Turns what `cpu` did into what its counters see, by the errata, faults and noise of retirement itself. */
static void miscount(struct cpu *cpu, const struct span *span, struct activity *seen)
{
    const uint64_t *done = span->activity.of;

    seen->of[SIGNAL_RECOUNTED] = 0; /* unless an erratum lets them through */
    for (struct occasion at = {.cpu = cpu, .span = span}; errata_next(&at, ADDS_INSTRUCTION);) {
        const struct erratum *row = at.erratum->row;
        uint64_t extra = erratum_strikes(&at, done[row->signal]);
        seen->of[SIGNAL_INSTRUCTIONS] += extra;
        if (row->branch)
            seen->of[row->branch] += extra;
    }
    errata_run((struct occasion){.cpu = cpu, .span = span, .seen = seen}, ON_RETIRE);
    seen->of[SIGNAL_INSTRUCTIONS] += cpu->pmi.counts;
    cpu->pmi.counts = false;
    if (cpu->config->injected[FAULT_DOUBLE_OPCODE])
        seen->of[SIGNAL_INSTRUCTIONS] += done[SIGNAL_DOUBLED];
    if (!cpu->machine->noise.write_cost)
        seen->of[SIGNAL_INSTRUCTIONS] -= done[SIGNAL_MSR_WRITES];
}

void clock_advance(struct machine *machine, const struct span *span)
{
    struct cpu *runner = &machine->cpus[span->runner->index], *end = machine->cpus + machine->count;
    uint64_t ticks = span->activity.of[SIGNAL_TICKS];
    struct span seen = *span;

    runner->halting = 0;
    if (span->activity.of[SIGNAL_IRETS])
        runner->in_foreign_nmi = false;
    pmi_advance(runner, &span->activity);
    seen.activity.of[SIGNAL_TAGGED_OPS] = ibs_count(runner, span);
    miscount(runner, span, &seen.activity);
    irperf_count(runner, span, &seen.activity);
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
