#include "model/core/counter_faults.h"

#include "model/core/input.h"
#include "model/core/noise.h"
#include "model/core/pmi.h"
#include "model/state/faults.h"

enum { OUTLIER_FACTOR = 16 };

void counter_faults_load(struct counter_faults *faults, const struct cpu *cpu, const struct input *input,
                         bool too_wide)
{
    faults->stale = cpu->config->injected[FAULT_STALE_PERIOD] && input_is_open(input);
    faults->early = cpu->config->injected[FAULT_EARLY_INTERRUPT] && too_wide;
}

uint64_t counter_faults_count(struct counter_faults *faults, struct cpu *cpu, const struct input *input,
                              bool general, uint64_t increments)
{
    uint64_t drift = cpu->config->fault[FAULT_DRIFT];

    if (input->edge && cpu->config->injected[FAULT_DEAD_EDGE])
        return 0;
    if (faults->early && increments) {
        faults->early = false;
        pmi_raise(cpu);
    }
    faults->in_window += increments;
    if (!drift || !general || !input_counts_instructions(input))
        return increments;
    uint64_t sum = faults->drifted + increments;
    faults->drifted = sum % drift;
    return increments + sum / drift;
}

uint64_t counter_faults_room(const struct cpu *cpu, uint64_t room)
{
    uint64_t drift = cpu->config->fault[FAULT_DRIFT];
    return drift && room != UINT64_MAX ? room - (room + drift) / (drift + 1) : room;
}

uint64_t counter_faults_stop(struct counter_faults *faults, const struct cpu *cpu, const struct input *input,
                             bool general, bool samples)
{
    uint64_t counted = faults->in_window, extra = 0;

    if (input_is_open(input) || !counted)
        return 0;
    faults->in_window = 0;
    if (general && input_counts_instructions(input))
        extra = cpu->config->fault[FAULT_OVERCOUNT];
    if (!samples && input->source.signals && noise_takes_outlier(cpu->machine))
        extra += (OUTLIER_FACTOR - 1) * counted;
    return extra;
}

bool counter_faults_lose_write(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    uint32_t every = cpu->config->fault[FAULT_LOST_WRITE];
    uint64_t bits = cpu->type->pmu->event_bits(cpu, msr), old = 0;

    if (!every || !(value & bits))
        return false;
    cpu->type->pmu->read(cpu, msr, &old);
    return (old ^ value) & bits && ++cpu->machine->event_changes % every == 0;
}

bool counter_faults_interrupt(struct cpu *cpu, uint64_t period)
{
    const uint32_t *fault = cpu->config->fault;

    if (period < fault[FAULT_MIN_PERIOD])
        return false;
    if (fault[FAULT_PERIOD_ALIGN] && period % fault[FAULT_PERIOD_ALIGN])
        pmi_echo(cpu);
    return true;
}
