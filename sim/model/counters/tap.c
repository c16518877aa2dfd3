#include "model/counters/tap.h"

#include "model/chip/state.h"
#include "model/code/floating.h"

enum { MOST_FLOPS = 16, INCREMENT_BITS = 4 };

static bool counts_ops(const struct source *source)
{
    unsigned types = 0;

    for (unsigned width = 0; width < FP_WIDTHS; width++)
        types |= source->ops[width];
    return types;
}

bool tap_is_open(const struct tap *tap)
{
    return tap->rings[0] || tap->rings[1];
}

bool tap_counts_work(const struct tap *tap)
{
    return tap_is_open(tap) && (tap->source.signals & ~BIT(SIGNAL_SMIS) || counts_ops(&tap->source));
}

bool tap_counts_instructions(const struct tap *tap)
{
    return tap->source.signals & BIT(SIGNAL_INSTRUCTIONS) && !tap->threshold;
}

/* The comparator's output is then constant, and needs no look at each instruction. */
static bool is_out_of_reach(const struct tap *tap)
{
    bool counts_several = tap->source.signals & (BIT(SIGNAL_LOADS) | BIT(SIGNAL_STORES) | FLOATING_POINT);
    unsigned most = tap->source.weight != ONE_EACH ? MOST_FLOPS : counts_several ? MAX_ACCESSES : 1;
    return !tap->equal && tap->threshold > most;
}

bool tap_counts_every_tick(const struct tap *tap)
{
    return is_out_of_reach(tap) && tap->invert && !tap->edge;
}

bool tap_hears(const struct tap *tap, const struct cpu *cpu)
{
    return cpu && cpu->active && (!tap->needs_svm || cpu->amd.svm_is_on) &&
           !(cpu->in_guest ? tap->host_only : tap->guest_only) &&
           tap->rings[cpu->thread] & (cpu->user ? RING_USER : RING_OS);
}

static bool hears_core(const struct tap *tap, const struct cpu *owner)
{
    return tap_hears(tap, owner) || tap_hears(tap, owner->sibling);
}

static unsigned active_set(const struct cpu *cpu)
{
    return cpu->active << cpu->thread | (cpu->sibling && cpu->sibling->active) << !cpu->thread;
}

static bool seems_alone(const struct cpu *cpu)
{
    return cpu_active_threads(cpu) == 1 || cpu->config->injected[FAULT_ALWAYS_ALONE];
}

static bool is_live(const struct tap *tap, const struct cpu *owner, const struct cpu *runner)
{
    const struct source *source = &tap->source;

    if (source->states && !(source->states & BIT(active_set(owner))))
        return false;
    if (source->clock == CLOCK_NONE)
        return runner->core == owner->core &&
               (source->thread_independent ? hears_core(tap, owner) : tap_hears(tap, runner));
    if (source->clock == CLOCK_BUS_ALONE && !seems_alone(owner))
        return false;
    return hears_core(tap, owner);
}

static uint64_t ticks_per_event(const struct tap *tap, const struct cpu *owner)
{
    return tap->source.clock == CLOCK_CORE ? 1 : owner->type->bus_ratio;
}

static uint64_t ops_in(const struct source *source, const struct activity *activity)
{
    uint64_t events = 0, kept = source->weight == NARROW_FLOPS ? LOW_BITS(INCREMENT_BITS) : UINT64_MAX;

    for (unsigned width = 0; activity->of[SIGNAL_FP_OPS] && width < FP_WIDTHS; width++)
        for (unsigned type = 0; type < FP_TYPES; type++)
            if (source->ops[width] & BIT(type))
                events += activity->ops[width][type] *
                          (source->weight == ONE_EACH ? 1 : floating_flops(width, type) & kept);
    return events;
}

static uint64_t events_in(const struct tap *tap, const struct cpu *owner, const struct span *span)
{
    uint64_t events = 0;

    if (!is_live(tap, owner, span->runner))
        return 0;
    if (tap->source.clock != CLOCK_NONE) {
        uint64_t ratio = ticks_per_event(tap, owner);
        return (owner->machine->clock % ratio + span->activity.of[SIGNAL_TICKS]) / ratio;
    }
    for (uint64_t left = tap->source.signals; left; left &= left - 1)
        events += span->activity.of[__builtin_ctzll(left)];
    return events + ops_in(&tap->source, &span->activity);
}

/* The comparator's output for a cycle with this many events. */
static bool passes(const struct tap *tap, uint64_t events)
{
    if (tap->equal)
        return tap->invert ? events && events < tap->threshold : events == tap->threshold;
    return (events >= tap->threshold) != tap->invert;
}

/* Feeds some cycles, each with `events`, to the comparator and the edge detector. */
static uint64_t detect(struct tap *tap, uint64_t events, uint64_t cycles)
{
    bool level = passes(tap, events), before = tap->level;

    if (!cycles)
        return 0;
    tap->level = level;
    if (!level)
        return 0;
    return tap->edge ? !before : cycles;
}

/* The increments of one instruction, whose events fall in its last cycle. */
static uint64_t compare(struct tap *tap, uint64_t events, uint64_t cycles)
{
    bool is_clock = tap->source.clock != CLOCK_NONE;
    uint64_t busy = is_clock ? events : events != 0;
    uint64_t increments = detect(tap, 0, cycles - busy);

    return increments + detect(tap, is_clock ? 1 : events, busy);
}

/* The events that get past the comparator, by the fault `unmasked-cpuid`. */
static uint64_t unmasked(const struct tap *tap, const struct cpu *owner, const struct span *span)
{
    return owner->config->injected[FAULT_UNMASKED_CPUID] && tap->source.signals & BIT(SIGNAL_INSTRUCTIONS)
               ? span->activity.of[SIGNAL_CPUIDS]
               : 0;
}

/* Rounds at random, so that short spans lose the same share as long ones. */
static uint64_t lost_to_jitter(const struct tap *tap, const struct cpu *owner, uint64_t events)
{
    if (!tap->source.jitter || !events)
        return 0;
    uint64_t share = noise_draw(owner->machine, tap->source.jitter + 1);
    return (events * share + noise_draw(owner->machine, WHOLE_JITTER)) / WHOLE_JITTER;
}

uint64_t tap_count(struct tap *tap, const struct cpu *owner, const struct span *span)
{
    uint64_t events = events_in(tap, owner, span);

    if (!tap->threshold)
        return events - lost_to_jitter(tap, owner, events);
    if (!hears_core(tap, owner)) {
        tap->level = false;
        return 0;
    }
    if (is_out_of_reach(tap))
        return detect(tap, 0, span->activity.of[SIGNAL_TICKS]) + (events ? unmasked(tap, owner, span) : 0);
    /* tap_limit() makes this span one instruction or one fused pair. */
    if (!span->fused || tap->source.clock != CLOCK_NONE)
        return compare(tap, events, span->activity.of[SIGNAL_TICKS]);
    struct span first = {.runner = span->runner, .activity = *span->fused};
    uint64_t early = smaller(events, events_in(tap, owner, &first)), ticks = first.activity.of[SIGNAL_TICKS];
    uint64_t increments = compare(tap, early, ticks);
    return increments + compare(tap, events - early, span->activity.of[SIGNAL_TICKS] - ticks);
}

void tap_limit(const struct tap *tap, const struct cpu *owner, const struct cpu *runner, uint64_t increments,
               struct activity *room)
{
    if (is_out_of_reach(tap)) {
        bool edge_is_quiet = tap->edge && (tap->level || increments);
        if (tap->invert && !edge_is_quiet && hears_core(tap, owner))
            activity_limit(room, SIGNAL_TICKS, increments);
        return;
    }
    if (tap->threshold && hears_core(tap, owner))
        activity_limit(room, SIGNAL_TICKS, 0);
    if (increments == UINT64_MAX || !is_live(tap, owner, runner))
        return;
    if (tap->source.clock != CLOCK_NONE) {
        uint64_t ratio = ticks_per_event(tap, owner);
        activity_limit(room, SIGNAL_TICKS, (increments + 1) * ratio - 1 - owner->machine->clock % ratio);
    }
    for (uint64_t left = tap->source.signals; left; left &= left - 1)
        activity_limit(room, __builtin_ctzll(left), increments);
    if (counts_ops(&tap->source))
        activity_limit(room, SIGNAL_FP_OPS, increments / (tap->source.weight == ONE_EACH ? 1 : MOST_FLOPS));
}
