#include "model/core/erratum.h"

#include "model/core/input.h"
#include "model/state/faults.h"
#include <string.h>
#include <strings.h>

enum { RUN_SHIFT = 6 };

bool erratum_lists(const char *names, const char *name)
{
    while (*names) {
        size_t length = strcspn(names, " ");
        if (length == strlen(name) && strncasecmp(names, name, length) == 0)
            return true;
        names += length + strspn(names + length, " ");
    }
    return false;
}

void errata_add(struct errata *errata, const struct erratum *row, unsigned number)
{
    errata->of[errata->count++] = (struct present_erratum){row, number, 0};
    errata->effects |= BIT(row->effect);
}

static unsigned conditions_of_cpu(const struct cpu *cpu)
{
    return (cpu->user ? RING_3 : RING_0) | (cpu->sibling ? SMT : 0) | (cpu->thread ? THREAD_1 : 0) |
           (cpu->sibling && cpu->sibling->active ? ACTIVE_SIBLING : 0) |
           (cpu->pmi.in_handler ? IN_HANDLER : 0) |
           (cpu->debugctl & DEBUGCTL_FREEZE_ON_PMI ? FREEZE_ON_PMI : 0) |
           (cpu->misc_enable & MISC_FAST_STRINGS ? FAST_STRINGS : 0) |
           (cpu->ls_cfg & LS_CFG_NO_SPEC_LOCK_MAP ? 0 : SPEC_LOCK_MAP) |
           (cpu->force_abort ? 0 : NO_FORCE_ABORT);
}

static unsigned conditions_of_counter(const struct cpu *cpu, const struct intel_counter *counter)
{
    unsigned rings = counter->input.rings[cpu->thread];
    const struct intel_event *event = counter->event;

    return (rings == RING_USER ? USR_ONLY : 0) | (rings == RING_OS || rings == RING_USER ? ONE_RING : 0) |
           (counter->any_thread ? ANY_THREAD : OWN_THREAD) | (counter->input.invert ? INVERTED : 0) |
           (counter->interrupts ? INTERRUPTS : 0) | (event && event->source.signals ? RETIREMENT_EVENT : 0) |
           (event && event->timing == PEBS_PRECISE_DISTRIBUTION ? PREC_DIST : 0);
}

static bool lists_event(const struct erratum *row, unsigned counter, int code, int umask)
{
    bool listed = !row->events[0].code;

    for (unsigned i = 0; i < MAX_ERRATUM_EVENTS && row->events[i].code; i++)
        listed |= row->events[i].code == code &&
                  (row->events[i].umask == ANY_UMASK || row->events[i].umask == umask);
    return listed && (!row->counters || row->counters & BIT(counter));
}

/* All of the row's condition but `only_if`. */
static bool holds(const struct erratum *row, const struct cpu *cpu, const struct intel_counter *counter)
{
    if (row->microcode_below && cpu->revision >= row->microcode_below)
        return false;
    if (!counter)
        return !(row->when & ~conditions_of_cpu(cpu));
    const struct intel_event *event = counter->event;
    return lists_event(row, counter->bit, event ? event->code : 0, event ? event->umask : 0) &&
           (!row->period_below || counter->period < row->period_below) &&
           !(row->when & ~(conditions_of_cpu(cpu) | conditions_of_counter(cpu, counter)));
}

static bool fits(const struct erratum *row, const struct occasion *at)
{
    if (at->amd_counter && !lists_event(row, at->number, at->amd_counter->code, at->amd_counter->umask))
        return false;
    return holds(row, at->cpu, at->counter) && (!row->only_if || row->only_if(at));
}

/* How many rows there are to look at. */
static unsigned candidates(const struct errata *errata, enum effect effect)
{
    return errata->effects & BIT(effect) && !errata->dormant ? errata->count : 0;
}

bool errata_next(struct occasion *at, enum effect effect)
{
    struct errata *errata = &at->cpu->errata;
    const struct present_erratum *end = errata->of + candidates(errata, effect);

    for (at->erratum = at->erratum ? at->erratum + 1 : errata->of; at->erratum < end; at->erratum++)
        if (at->erratum->row->effect == effect && fits(at->erratum->row, at))
            return true;
    return false;
}

/* Once in every run of `one_in` occasions, at a place that moves, so that no sweep resonates with it. */
static uint64_t strikes_so_far(const struct present_erratum *erratum, uint64_t seed)
{
    uint64_t one_in = erratum->row->one_in ? erratum->row->one_in : 1, runs = erratum->occasions / one_in;
    uint64_t place = scramble((seed << 32) + (runs << RUN_SHIFT) + erratum->number) % one_in;
    return runs + (erratum->occasions % one_in > place);
}

uint64_t erratum_strikes(const struct occasion *at, uint64_t occasions)
{
    uint32_t seed = at->cpu->config->fault[FAULT_SEED];

    if (!occasions || at->cpu->errata.dormant)
        return 0;
    uint64_t before = strikes_so_far(at->erratum, seed);
    at->erratum->occasions += occasions;
    return strikes_so_far(at->erratum, seed) - before;
}

uint64_t errata_strike(struct occasion at, enum effect effect, uint64_t occasions)
{
    uint64_t struck = 0;

    while (occasions && errata_next(&at, effect))
        struck += erratum_strikes(&at, occasions - struck);
    return struck;
}

uint64_t errata_count(struct occasion at, uint64_t increments)
{
    const struct input *input = at.counter ? &at.counter->input : &at.amd_counter->input;

    increments -= errata_strike(at, DROPS_EVENTS, increments);
    while (errata_next(&at, ADDS_EVENTS))
        if (at.span->runner == at.cpu && input_hears(input, at.cpu))
            increments += erratum_strikes(&at, at.span->activity.of[at.erratum->row->signal]);
    return increments;
}

bool errata_apply(const struct cpu *cpu, const struct intel_counter *counter, enum effect effect)
{
    for (unsigned i = 0; i < candidates(&cpu->errata, effect); i++)
        if (cpu->errata.of[i].row->effect == effect && holds(cpu->errata.of[i].row, cpu, counter))
            return true;
    return false;
}

uint64_t errata_bits(const struct cpu *cpu, uint32_t msr, enum effect effect)
{
    uint64_t bits = 0;

    for (unsigned i = 0; i < candidates(&cpu->errata, effect); i++) {
        const struct erratum *row = cpu->errata.of[i].row;
        if (row->effect == effect && msr_range_has(row->msrs, msr) && holds(row, cpu, NULL))
            bits |= row->bits;
    }
    return bits;
}

uint64_t errata_run(struct occasion at, enum hook hook)
{
    struct errata *errata = &at.cpu->errata;

    for (at.erratum = errata->of; at.erratum < errata->of + errata->count; at.erratum++)
        if (at.erratum->row->code[hook] && fits(at.erratum->row, &at))
            at.erratum->row->code[hook](&at);
    return at.gain;
}

void errata_limit(const struct cpu *cpu, const struct intel_counter *counter, struct activity *room)
{
    for (unsigned i = 0; i < candidates(&cpu->errata, DROPS_EVENTS); i++) {
        const struct erratum *row = cpu->errata.of[i].row;
        if (row->effect == DROPS_EVENTS && row->signal && holds(row, cpu, counter))
            activity_limit(room, row->signal, 0);
    }
}
