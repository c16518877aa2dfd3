#include "intel.h"

#include "machine.h"
#include "msr.h"
#include "pebs.h"

static bool is_general(const struct intel_counter *counter)
{
    return counter->bit < INTEL_FIRST_FIXED_BIT;
}

/* A record describes an instruction of this thread, so a clock cannot cause one. */
static bool is_precise(const struct cpu *cpu, const struct intel_counter *counter)
{
    return cpu->pebs_enable & BIT(counter->bit) && counter->tap.source.clock == CLOCK_NONE;
}

static uint64_t until_overflow(const struct cpu *cpu, const struct intel_counter *counter)
{
    return BIT(cpu->type->width) - counter->value;
}

/* Returns whether a PMI is due. */
static bool advance(struct cpu *cpu, struct intel_counter *counter, uint64_t increments, uint64_t ip)
{
    bool pmi = false;

    while (increments) {
        /* An overflow only arms PEBS. The next event writes the record, so records are P + 1 apart. */
        if (counter->armed && is_precise(cpu, counter)) {
            pmi |= pebs_assist(cpu, counter, ip);
            increments--;
            continue;
        }
        uint64_t step = smaller(increments, until_overflow(cpu, counter));
        increments -= step;
        counter->value = (counter->value + step) & LOW_BITS(cpu->type->width);
        counter->armed = !counter->value && is_precise(cpu, counter);
        if (!counter->value) {
            cpu->intel.status |= BIT(counter->bit);
            pmi |= counter->interrupts;
        }
    }
    return pmi;
}

static void connect_all(struct cpu *cpu)
{
    uint32_t overcount = cpu->machine->config.fault[FAULT_OVERCOUNT];

    for (struct intel_counter *c = cpu->intel.counters; c < cpu->intel.counters + cpu->intel.total; c++) {
        intel_connect(cpu, c);
        if (tap_is_open(&c->tap) || !c->counted)
            continue;
        c->counted = false;
        if (is_general(c) && tap_counts_instructions(&c->tap) && advance(cpu, c, overcount, 0))
            machine_raise_pmi(cpu);
    }
}

static void write_msr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    intel_store(cpu, msr, value);
    connect_all(cpu);
}

static void count(struct cpu *cpu, const struct span *span)
{
    bool pmi = false;

    for (struct intel_counter *c = cpu->intel.counters; c < cpu->intel.counters + cpu->intel.total; c++) {
        if (!tap_is_open(&c->tap) || cpu->machine->config.dead_counters & BIT(c->bit))
            continue;
        uint64_t increments = tap_count(&c->tap, cpu, span);
        c->counted |= increments != 0;
        pmi |= advance(cpu, c, increments, span->last_ip);
    }
    if (!pmi)
        return;
    machine_raise_pmi(cpu);
    /* Versions 2 and 3 freeze by clearing the global enables (SDM 17.4.7). */
    if (cpu->debugctl & DEBUGCTL_FREEZE_ON_PMI) {
        cpu->intel.global_ctrl = 0;
        connect_all(cpu);
    }
}

static uint64_t quiet_increments(const struct cpu *cpu, const struct intel_counter *counter)
{
    if (is_precise(cpu, counter) && counter->armed)
        return 0;
    if (counter->interrupts)
        return until_overflow(cpu, counter) - 1;
    return is_precise(cpu, counter) ? until_overflow(cpu, counter) : UINT64_MAX;
}

static void limit(const struct cpu *cpu, const struct cpu *runner, struct activity *room)
{
    const struct intel_pmu *pmu = &cpu->intel;

    for (const struct intel_counter *c = pmu->counters; c < pmu->counters + pmu->total; c++)
        if (tap_is_open(&c->tap) && !(cpu->machine->config.dead_counters & BIT(c->bit)))
            tap_limit(&c->tap, cpu, runner, quiet_increments(cpu, c), room);
}

static bool is_counting(const struct cpu *cpu)
{
    for (unsigned i = 0; i < cpu->intel.total; i++)
        if (tap_is_open(&cpu->intel.counters[i].tap))
            return true;
    return false;
}

const struct pmu_ops intel_ops = {
    .reset = intel_reset,
    .claims = intel_claims,
    .read = intel_read,
    .rdpmc = intel_rdpmc,
    .accepts = intel_accepts,
    .write = write_msr,
    .count = count,
    .limit = limit,
    .is_counting = is_counting,
};
