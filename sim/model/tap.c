#include "tap.h"

#include "machine.h"

bool tap_is_open(const struct tap *tap)
{
    return tap->rings[0] || tap->rings[1];
}

bool tap_counts_instructions(const struct tap *tap)
{
    return tap->source.signals == BIT(SIGNAL_INSTRUCTIONS) && !tap->threshold;
}

static bool hears(const struct tap *tap, const struct cpu *cpu)
{
    return cpu && cpu->active && tap->rings[cpu->thread] & (cpu->user ? RING_USER : RING_OS);
}

static bool hears_core(const struct tap *tap, const struct cpu *owner)
{
    return hears(tap, owner) || hears(tap, owner->sibling);
}

static bool is_live(const struct tap *tap, const struct cpu *owner, const struct cpu *runner)
{
    if (tap->source.clock == CLOCK_NONE)
        return runner->core == owner->core && hears(tap, runner);
    if (tap->source.clock == CLOCK_BUS_ALONE && machine_active_threads(owner) != 1)
        return false;
    return hears_core(tap, owner);
}

static uint64_t ticks_per_event(const struct tap *tap, const struct cpu *owner)
{
    return tap->source.clock == CLOCK_CORE ? 1 : owner->type->bus_ratio;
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
    for (unsigned s = 0; s < SIGNALS; s++)
        if (tap->source.signals & BIT(s))
            events += span->activity.of[s];
    return events;
}

/* Feeds the comparator's output for some cycles to the edge detector. */
static uint64_t detect(struct tap *tap, bool reached, uint64_t cycles)
{
    bool level = reached != tap->invert, before = tap->level;

    if (!cycles)
        return 0;
    tap->level = level;
    if (!level)
        return 0;
    return tap->edge ? !before : cycles;
}

uint64_t tap_count(struct tap *tap, const struct cpu *owner, const struct span *span)
{
    uint64_t events = events_in(tap, owner, span);

    if (!tap->threshold)
        return events;
    if (!hears_core(tap, owner)) {
        tap->level = false;
        return 0;
    }
    /* tap_limit() makes this span one instruction, whose events fall in its last cycle. */
    uint64_t reached = events >= tap->threshold;
    if (tap->source.clock != CLOCK_NONE)
        reached = tap->threshold == 1 ? events : 0;
    uint64_t increments = detect(tap, false, span->activity.of[SIGNAL_TICKS] - reached);
    return increments + detect(tap, true, reached);
}

void tap_limit(const struct tap *tap, const struct cpu *owner, const struct cpu *runner, uint64_t increments,
               struct activity *room)
{
    if (tap->threshold && hears_core(tap, owner))
        activity_limit(room, SIGNAL_TICKS, 0);
    if (increments == UINT64_MAX || !is_live(tap, owner, runner))
        return;
    if (tap->source.clock != CLOCK_NONE) {
        uint64_t ratio = ticks_per_event(tap, owner);
        activity_limit(room, SIGNAL_TICKS, (increments + 1) * ratio - 1 - owner->machine->clock % ratio);
    }
    for (unsigned s = 0; s < SIGNALS; s++)
        if (tap->source.signals & BIT(s))
            activity_limit(room, s, increments);
}
