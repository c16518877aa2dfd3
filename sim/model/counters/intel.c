#include "model/counters/intel.h"

#include "model/core/counter_faults.h"
#include "model/core/erratum.h"
#include "model/core/input.h"
#include "model/core/pmi.h"
#include "model/counters/pebs.h"
#include "model/counters/slots.h"
#include "model/records/lbr.h"
#include "model/state/faults.h"

static bool is_general(const struct intel_counter *counter)
{
    return counter->bit < INTEL_FIRST_FIXED_BIT;
}

static bool is_running(const struct cpu *cpu, const struct intel_counter *counter)
{
    return input_is_open(&counter->input) && !(cpu->config->dead_counters & BIT(counter->bit)) &&
           !pebs_is_missing(cpu, counter);
}

static bool leaks(const struct cpu *cpu, const struct intel_counter *counter)
{
    return cpu->sibling && errata_apply(cpu, counter, LEAKS_EVENTS) && is_running(cpu, counter);
}

/* The sibling's counter of the same number. */
static struct intel_counter *twin_of(const struct cpu *cpu, const struct intel_counter *counter)
{
    return &cpu->sibling->intel.counters[counter - cpu->intel.counters];
}

static uint64_t until_overflow(const struct cpu *cpu, const struct intel_counter *counter)
{
    return BIT(cpu->type->width) - counter->value;
}

/* What each of its input's events adds to the counter. */
static uint64_t step_of(const struct cpu *cpu, const struct intel_counter *counter)
{
    return counter->bit == INTEL_REFERENCE_BIT ? cpu->type->bus_ratio : 1;
}

/* Adds increments that write no record. Returns whether a PMI is due. */
static bool add(struct cpu *cpu, struct intel_counter *counter, uint64_t increments)
{
    bool overflows = increments >= until_overflow(cpu, counter);

    counter->value = (counter->value + increments) & LOW_BITS(cpu->type->width);
    if (increments && counter->relapses) {
        counter->relapses = false;
        cpu->intel.status |= BIT(counter->bit);
        return true;
    }
    if (!overflows)
        return false;
    if (counter->interrupts || !cpu->config->injected[FAULT_SILENT_OVERFLOW])
        cpu->intel.status |= BIT(counter->bit);
    counter->armed = pebs_is_on(cpu, counter);
    counter->shadow_left = pebs_shadow(cpu, counter);
    if (!counter->interrupts || counter->faults.stale || !counter_faults_interrupt(cpu, counter->period))
        return false;
    counter->has_interrupted = true;
    counter->interrupted_at = cpu->machine->clock;
    if (errata_strike((struct occasion){.cpu = cpu, .counter = counter}, REPEATS_PMI, 1))
        pmi_echo(cpu);
    return true;
}

/* Takes `ticks` off the shadow, and returns how many of them it covered. */
static uint64_t pass_shadow(struct intel_counter *counter, uint64_t ticks)
{
    uint64_t covered = smaller(ticks, counter->shadow_left);
    counter->shadow_left -= covered;
    return covered;
}

/* Adds the increments of a span that the counter's own thread ran. Returns whether a PMI is due. */
static bool advance(struct cpu *cpu, struct intel_counter *counter, uint64_t increments,
                    const struct span *span)
{
    bool pmi = false, every_tick = input_counts_every_tick(&counter->input);
    uint64_t ticks = span->activity.of[SIGNAL_TICKS];
    struct occasion at = {.cpu = cpu, .counter = counter, .span = span};

    if (counter->is_late)
        return pebs_assist(cpu, counter, span->last_ip);
    /* An instruction's events fall in its last tick, so the shadow hides all of them or none. */
    if (counter->armed && !every_tick && pass_shadow(counter, ticks) == ticks)
        return add(cpu, counter, increments);
    while (increments) {
        uint64_t step = 1;
        bool records = false;
        /* An overflow only arms PEBS. The next event writes the record, so records are P + 1 apart. */
        if (!counter->armed || !pebs_is_on(cpu, counter)) {
            step = smaller(increments, until_overflow(cpu, counter));
            counter->armed = false;
            pmi |= add(cpu, counter, step);
            records = counter->armed && pebs_is_prompt(cpu, counter);
        } else if (counter->shadow_left) {
            step = pass_shadow(counter, increments);
            pmi |= add(cpu, counter, step);
        } else {
            records = true;
        }
        counter->is_late = records && errata_strike(at, DELAYS_RECORD, 1);
        if (counter->is_late)
            break;
        if (records)
            pmi |= pebs_assist(cpu, counter, span->last_ip);
        /* The assist follows a fused pair, so its reload overwrites whatever else the pair has counted. */
        increments = records && span->fused ? 0 : increments - step;
    }
    return pmi;
}

static void connect_all(struct cpu *cpu, bool by_global_ctrl)
{
    for (struct intel_counter *c = cpu->intel.counters; c < cpu->intel.counters + cpu->intel.total; c++) {
        bool was_open = input_is_open(&c->input), samples = c->interrupts || pebs_is_on(cpu, c);
        struct occasion at = {.cpu = cpu, .counter = c};
        intel_connect(cpu, c);
        if (was_open && !input_is_open(&c->input) && !samples)
            errata_run(at, ON_STOP);
        if (was_open && !input_is_open(&c->input) && by_global_ctrl)
            errata_run(at, ON_DISABLE);
        uint64_t extra = counter_faults_stop(&c->faults, cpu, &c->input, is_general(c), samples);
        if (by_global_ctrl && !was_open && input_is_open(&c->input))
            extra += errata_run(at, ON_START);
        if (add(cpu, c, extra))
            pmi_raise(cpu);
    }
}

static void write_msr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    uint64_t global_ctrl = cpu->intel.global_ctrl;

    intel_store(cpu, msr, value);
    connect_all(cpu, cpu->intel.global_ctrl != global_ctrl);
}

static void interrupt(struct cpu *cpu)
{
    pmi_raise(cpu);
    lbr_freeze(cpu);
    if (!(cpu->debugctl & DEBUGCTL_FREEZE_ON_PMI))
        return;
    /* Versions 2 and 3 freeze by clearing the global enables; later ones leave them alone (SDM 17.4.7). */
    if (cpu->type->version >= INTEL_STATUS_SET_VERSION)
        cpu->intel.status |= INTEL_STATUS_FROZEN;
    else
        cpu->intel.global_ctrl = 0;
    connect_all(cpu, false);
}

/* Returns how many of the increments go to the sibling. */
static uint64_t leak(struct occasion at, uint64_t increments)
{
    uint64_t lost = errata_strike(at, LEAKS_EVENTS, increments);
    struct intel_counter *twin = twin_of(at.cpu, at.counter);

    if (is_running(at.cpu->sibling, twin) && add(at.cpu->sibling, twin, lost))
        interrupt(at.cpu->sibling);
    return lost;
}

static void count(struct cpu *cpu, const struct span *span)
{
    bool pmi = false;

    for (struct intel_counter *c = cpu->intel.counters; c < cpu->intel.counters + cpu->intel.total; c++) {
        if (!is_running(cpu, c))
            continue;
        uint64_t increments = input_count(&c->input, cpu, span) * step_of(cpu, c);
        struct occasion at = {.cpu = cpu, .counter = c, .span = span};
        if (leaks(cpu, c))
            increments -= leak(at, increments);
        increments =
            counter_faults_count(&c->faults, cpu, &c->input, is_general(c), errata_count(at, increments));
        if (c->bit == INTEL_SLOTS_BIT && span->runner == cpu && input_hears(&c->input, cpu))
            slots_note(cpu, &span->activity);
        /* A record waits for an instruction of its own thread. */
        pmi |= span->runner == cpu ? advance(cpu, c, increments, span) : add(cpu, c, increments);
    }
    if (pmi)
        interrupt(cpu);
}

static uint64_t quiet_increments(const struct cpu *cpu, const struct intel_counter *counter,
                                 const struct cpu *runner)
{
    bool records = runner == cpu && pebs_is_on(cpu, counter);

    if ((records && counter->armed) || counter->relapses)
        return 0;
    /* A shadow starts at the very instruction that overflows. */
    if (counter->interrupts || (records && (pebs_shadow(cpu, counter) || pebs_is_prompt(cpu, counter))))
        return until_overflow(cpu, counter) - 1;
    return records ? until_overflow(cpu, counter) : UINT64_MAX;
}

static void limit(const struct cpu *cpu, const struct cpu *runner, struct activity *room)
{
    const struct intel_pmu *pmu = &cpu->intel;

    for (const struct intel_counter *c = pmu->counters; c < pmu->counters + pmu->total; c++) {
        if (!is_running(cpu, c))
            continue;
        if (runner == cpu)
            errata_limit(cpu, c, room);
        if (runner == cpu && c->is_late)
            activity_limit(room, SIGNAL_INSTRUCTIONS, 0);
        uint64_t quiet = counter_faults_room(cpu, quiet_increments(cpu, c, runner));
        /* A counter that a leak also feeds gives half its room to each source. */
        if (quiet != UINT64_MAX && cpu->sibling && leaks(cpu->sibling, twin_of(cpu, c))) {
            quiet /= 2;
            input_limit(&twin_of(cpu, c)->input, cpu->sibling, runner, quiet, room);
        }
        input_limit(&c->input, cpu, runner, quiet == UINT64_MAX ? quiet : quiet / step_of(cpu, c), room);
    }
}

static bool has_overflow(const struct cpu *cpu)
{
    for (unsigned i = 0; i < cpu->intel.total; i++)
        if (cpu->intel.counters[i].interrupts && cpu->intel.status & BIT(cpu->intel.counters[i].bit))
            return true;
    return false;
}

static bool any_input(const struct cpu *cpu, bool (*test)(const struct input *input))
{
    for (unsigned i = 0; i < cpu->intel.total; i++)
        if (test(&cpu->intel.counters[i].input))
            return true;
    return false;
}

const struct pmu_ops intel_ops = {
    .reset = intel_reset,
    .claims = intel_claims,
    .read = intel_read,
    .rdpmc = intel_rdpmc,
    .accepts = intel_accepts,
    .event_bits = intel_event_bits,
    .write = write_msr,
    .count = count,
    .limit = limit,
    .has_overflow = has_overflow,
    .any_input = any_input,
};
