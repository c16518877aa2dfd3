#include "model/core/input.h"

#include "model/code/floating.h"
#include "model/core/noise.h"
#include "model/state/faults.h"

enum { MOST_FLOPS = 16, INCREMENT_BITS = 4 };

static bool counts_ops(const struct source *source)
{
    unsigned types = 0;

    for (unsigned width = 0; width < FP_WIDTHS; width++)
        types |= source->ops[width];
    return types;
}

bool input_is_open(const struct input *input)
{
    return input->rings[0] || input->rings[1];
}

bool input_counts_work(const struct input *input)
{
    return input_is_open(input) && (input->source.signals & ~BIT(SIGNAL_SMIS) || counts_ops(&input->source));
}

bool input_counts_instructions(const struct input *input)
{
    return input->source.signals & BIT(SIGNAL_INSTRUCTIONS) && !input->threshold;
}

/* The comparator's output is then constant, and needs no look at each instruction. */
static bool is_out_of_reach(const struct input *input)
{
    bool counts_several = input->source.signals & (BIT(SIGNAL_LOADS) | BIT(SIGNAL_STORES) | FLOATING_POINT);
    unsigned most = input->source.weight != ONE_EACH ? MOST_FLOPS : counts_several ? MAX_ACCESSES : 1;
    return !input->equal && input->threshold > most;
}

bool input_counts_every_tick(const struct input *input)
{
    return is_out_of_reach(input) && input->invert && !input->edge;
}

bool input_hears(const struct input *input, const struct cpu *cpu)
{
    return cpu && cpu->active && (!input->needs_svm || cpu->amd.svm_is_on) &&
           !(cpu->in_guest ? input->host_only : input->guest_only) &&
           input->rings[cpu->thread] & (cpu->user ? RING_USER : RING_OS);
}

static bool hears_core(const struct input *input, const struct cpu *owner)
{
    return input_hears(input, owner) || input_hears(input, owner->sibling);
}

static unsigned active_set(const struct cpu *cpu)
{
    return cpu->active << cpu->thread | (cpu->sibling && cpu->sibling->active) << !cpu->thread;
}

static bool seems_alone(const struct cpu *cpu)
{
    return cpu_active_threads(cpu) == 1 || cpu->config->injected[FAULT_ALWAYS_ALONE];
}

static bool is_live(const struct input *input, const struct cpu *owner, const struct cpu *runner)
{
    const struct source *source = &input->source;

    if (source->states && !(source->states & BIT(active_set(owner))))
        return false;
    if (source->clock == CLOCK_NONE)
        return runner->core == owner->core &&
               (source->thread_independent ? hears_core(input, owner) : input_hears(input, runner));
    if (source->clock == CLOCK_BUS_ALONE && !seems_alone(owner))
        return false;
    return hears_core(input, owner);
}

static uint64_t ticks_per_event(const struct input *input, const struct cpu *owner)
{
    enum clock clock = input->source.clock;
    uint64_t sharers =
        clock == CLOCK_CORE_SHARED || clock == CLOCK_BUS_SHARED ? cpu_active_threads(owner) : 1;

    return (clock == CLOCK_CORE || clock == CLOCK_CORE_SHARED ? 1 : owner->type->bus_ratio) *
           (sharers ? sharers : 1);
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

static uint64_t events_in(const struct input *input, const struct cpu *owner, const struct span *span)
{
    uint64_t events = 0;

    if (!is_live(input, owner, span->runner))
        return 0;
    if (input->source.clock != CLOCK_NONE) {
        uint64_t ratio = ticks_per_event(input, owner);
        return (owner->machine->clock % ratio + span->activity.of[SIGNAL_TICKS]) / ratio;
    }
    for (uint64_t left = input->source.signals; left; left &= left - 1)
        events += span->activity.of[__builtin_ctzll(left)];
    if (input->source.slots)
        return owner->config->injected[FAULT_LOST_SLOTS]
                   ? 0
                   : input->source.slots * span->activity.of[SIGNAL_TICKS] - events;
    return events + ops_in(&input->source, &span->activity);
}

/* The comparator's output for a cycle with this many events. */
static bool passes(const struct input *input, uint64_t events)
{
    if (input->equal)
        return input->invert ? events && events < input->threshold : events == input->threshold;
    return (events >= input->threshold) != input->invert;
}

/* Feeds some cycles, each with `events`, to the comparator and the edge detector. */
static uint64_t detect(struct input *input, uint64_t events, uint64_t cycles)
{
    bool level = passes(input, events), before = input->level;

    if (!cycles)
        return 0;
    input->level = level;
    if (!level)
        return 0;
    return input->edge ? !before : cycles;
}

/* The increments of one instruction, whose events fall in its last cycle. */
static uint64_t compare(struct input *input, uint64_t events, uint64_t cycles)
{
    bool is_clock = input->source.clock != CLOCK_NONE;
    uint64_t busy = is_clock ? events : events != 0;
    uint64_t increments = detect(input, 0, cycles - busy);

    return increments + detect(input, is_clock ? 1 : events, busy);
}

/* The events that get past the comparator, by the fault `unmasked-cpuid`. */
static uint64_t unmasked(const struct input *input, const struct cpu *owner, const struct span *span)
{
    return owner->config->injected[FAULT_UNMASKED_CPUID] && input->source.signals & BIT(SIGNAL_INSTRUCTIONS)
               ? span->activity.of[SIGNAL_CPUIDS]
               : 0;
}

/* Rounds at random, so that short spans lose the same share as long ones. */
static uint64_t lost_to_jitter(const struct input *input, const struct cpu *owner, uint64_t events)
{
    if (!input->source.jitter || !events)
        return 0;
    uint64_t share = noise_draw(owner->machine, input->source.jitter + 1);
    return (events * share + noise_draw(owner->machine, WHOLE_JITTER)) / WHOLE_JITTER;
}

uint64_t input_count(struct input *input, const struct cpu *owner, const struct span *span)
{
    uint64_t events = events_in(input, owner, span);

    if (!input->threshold)
        return events - lost_to_jitter(input, owner, events);
    if (!hears_core(input, owner)) {
        input->level = false;
        return 0;
    }
    if (is_out_of_reach(input))
        return detect(input, 0, span->activity.of[SIGNAL_TICKS]) +
               (events ? unmasked(input, owner, span) : 0);
    /* input_limit() makes this span one instruction or one fused pair. */
    if (!span->fused || input->source.clock != CLOCK_NONE)
        return compare(input, events, span->activity.of[SIGNAL_TICKS]);
    struct span first = {.runner = span->runner, .activity = *span->fused};
    uint64_t early = smaller(events, events_in(input, owner, &first)),
             ticks = first.activity.of[SIGNAL_TICKS];
    uint64_t increments = compare(input, early, ticks);
    return increments + compare(input, events - early, span->activity.of[SIGNAL_TICKS] - ticks);
}

void input_limit(const struct input *input, const struct cpu *owner, const struct cpu *runner,
                 uint64_t increments, struct activity *room)
{
    if (is_out_of_reach(input)) {
        bool edge_is_quiet = input->edge && (input->level || increments);
        if (input->invert && !edge_is_quiet && hears_core(input, owner))
            activity_limit(room, SIGNAL_TICKS, increments);
        return;
    }
    if (input->threshold && hears_core(input, owner))
        activity_limit(room, SIGNAL_TICKS, 0);
    if (increments == UINT64_MAX || !is_live(input, owner, runner))
        return;
    if (input->source.clock != CLOCK_NONE) {
        uint64_t ratio = ticks_per_event(input, owner);
        activity_limit(room, SIGNAL_TICKS, (increments + 1) * ratio - 1 - owner->machine->clock % ratio);
    }
    if (input->source.slots)
        activity_limit(room, SIGNAL_TICKS, increments / input->source.slots);
    for (uint64_t left = input->source.signals; left; left &= left - 1)
        activity_limit(room, __builtin_ctzll(left), increments);
    if (counts_ops(&input->source))
        activity_limit(room, SIGNAL_FP_OPS, increments / (input->source.weight == ONE_EACH ? 1 : MOST_FLOPS));
}
