/* measure=count: two windows, one twice as long, whose difference is free of what a window adds. */
#include "runner/measure/measure.h"

/* How much shorter the pieces get when they keep being interrupted, or are too long to show an SMI. */
#define SPLITTING      4
#define PIECE_ATTEMPTS 12U
#define TWO_WRITES     2 /* the most that opening and closing a window should add */

static struct {
    bool has_base;
    int64_t base;
} state;

static void prepare(Window *window)
{
    window->own.slots[0].preload = window->point->at[AXIS_PRELOAD];
}

/* Its windows have to be long, and differ in length. */
static bool takes_ticks(const Trial *trial)
{
    return trial->group->kernel->flags & KERNEL_TAKES_TICKS;
}

static bool calls_system(const Trial *trial)
{
    return trial->group->kernel->flags & KERNEL_CALLS_SYSTEM;
}

static void start_trial(Trial *trial)
{
    uint64_t turns = trial->point.at[AXIS_TURNS], longest = trial->core->longest_count;
    uint64_t instructions = 2 * turns * trial->group->kernel->per_turn[COUNTS_INSTRUCTIONS];
    trial->pieces = longest && !takes_ticks(trial) ? MIN(instructions / longest + 1, turns) : 1;
}

/* Whether the kernels' declarations say what the slot should count. */
static bool is_known(const Window *window)
{
    const Group *group = window->group;
    if (group->counts >= KERNEL_QUANTITIES)
        return group->counts == COUNTS_ZERO;
    if (window->sibling_state == SIBLING_HALT || window->sibling_state == SIBLING_PAIRED)
        return true;
    /* A sibling that loops does so in ring 0 for as long as it takes, with its kernel in the group's ring. */
    const PmuFamily *family = window->core->pmu.family;
    const Slot *slot = &window->own.slots[0];
    return window->sibling_state != SIBLING_PART && !family->sees(slot, SIBLING, 0, true) &&
           !(window->sibling_state == SIBLING_KERNEL && family->sees(slot, SIBLING, group->ring, true));
}

static void expect(const Window *window, Outcome *outcome)
{
    const Group *group = window->group;
    const PmuFamily *family = window->core->pmu.family;
    const Slot *slot = &window->own.slots[0];
    bool paired = window->sibling_state == SIBLING_PAIRED, active = window->sibling_state != SIBLING_HALT;
    outcome->known = is_known(window);
    outcome->expected = window_events(window, SELF) + (paired ? window_events(window, SIBLING) : 0);

    bool sees_the_way_to_ring_3 = group->ring && family->sees(slot, SELF, 0, active);
    state.has_base =
        outcome->known && !paired && group->counts < KERNEL_QUANTITIES && !sees_the_way_to_ring_3;
    state.base = state.has_base && family->sees(slot, SELF, group->ring, active)
                     ? group->kernel->once[group->counts] + window->core->overhead.count[group->counts]
                     : 0;
}

/* A preload is there to be counted on from, and a wide window holds the sibling's work too. */
static bool can_split(const Trial *trial)
{
    const uint64_t *at = trial->point.at;
    return trial->pieces < at[AXIS_TURNS] && !at[AXIS_PRELOAD] &&
           !sibling_needs_wide_window(at[AXIS_SIBLING]);
}

static void split(Trial *trial)
{
    trial->pieces = MIN(trial->pieces * SPLITTING, trial->point.at[AXIS_TURNS]);
    trial->timings[SHORT_WINDOW] = trial->timings[LONG_WINDOW] = (Timing){0};
}

/* Adds the piece's counts to every second number of `sums`. */
static Validity count_piece(Trial *trial, WindowKind kind, uint64_t piece, int64_t *sums)
{
    const Group *group = trial->group;
    Window *window = window_prepare(trial->core, group, &trial->point, kind == LONG_WINDOW ? 2 : 1, true);
    window->turns = (window->turns + piece) / trial->pieces;
    /* A system call's own time varies by more than an SMI's, and no shorter piece is any steadier. */
    if (!trial->timings[kind].runs)
        trial->timings[kind].splittable = can_split(trial) && !calls_system(trial);
    Validity invalid = trial_run_window(trial, window, takes_ticks(trial) ? UNTIMED : kind);
    if (invalid)
        return invalid;
    trial->totals.ticks += window->ticks;
    sums[0] += window->own.counts[0];
    for (size_t i = 0; i < group->also_count; i++)
        sums[2 * (i + 1)] += window_companion_count(window, i);
    if (group->tsc)
        sums[2 * (group->also_count + 1UL)] += (int64_t)window->duration;
    return VALID;
}

/* Where SMIs are frequent, or the pieces many, some window of every try is bound to be disturbed. */
static bool is_repeated_alone(const Trial *trial, WindowKind kind, Validity invalid)
{
    return invalid && invalid != INVALID_FAULT && !timing_needs_splitting(&trial->timings[kind]) &&
           (trial->pieces > 1 || invalid == INVALID_SMI || invalid == INVALID_GAP);
}

static Validity count_window(Trial *trial, WindowKind kind, int64_t *sums)
{
    /* A try has two windows for each piece, and each of them has to come through. */
    unsigned attempts = MAX(trial->core->attempts, trial->pieces > 1 ? PIECE_ATTEMPTS : 0);
    for (uint64_t piece = 0; piece < trial->pieces; piece++) {
        Validity invalid = count_piece(trial, kind, piece, sums);
        for (unsigned attempt = 1; is_repeated_alone(trial, kind, invalid) && attempt < attempts; attempt++) {
            trial->totals.redone[invalid]++;
            invalid = count_piece(trial, kind, piece, sums);
        }
        if (invalid)
            return invalid;
    }
    return VALID;
}

static bool needs_splitting(const Trial *trial)
{
    return timing_needs_splitting(&trial->timings[SHORT_WINDOW]) ||
           timing_needs_splitting(&trial->timings[LONG_WINDOW]);
}

static Validity count_both(Trial *trial, Outcome *outcome)
{
    *outcome = (Outcome){.tuple.width = 2 * (1 + trial->group->also_count + trial->group->tsc)};
    int64_t *values = outcome->tuple.values;
    expect(window_prepare(trial->core, trial->group, &trial->point, 1, true), outcome);
    for (WindowKind kind = SHORT_WINDOW; kind <= LONG_WINDOW; kind++) {
        Validity invalid = count_window(trial, kind, values + kind);
        if (invalid)
            return invalid;
    }
    outcome->observed = values[LONG_WINDOW] - values[SHORT_WINDOW];
    outcome->moved = values[SHORT_WINDOW] && values[LONG_WINDOW];
    outcome->deviates = outcome->known && outcome->observed != outcome->expected;
    int64_t intercept = values[SHORT_WINDOW] - outcome->observed - state.base;
    outcome->is_odd = outcome->known
                          ? state.has_base && trial->pieces == 1 && (uint64_t)intercept > TWO_WRITES
                          : !outcome->moved;
    return VALID;
}

static Validity try_once(Trial *trial, Outcome *outcome)
{
    Validity invalid = count_both(trial, outcome);
    while (invalid == INVALID_GAP && needs_splitting(trial)) {
        trial->outdated |= trial->totals.tries.rows > 0;
        split(trial);
        invalid = count_both(trial, outcome);
    }
    /* Behind a page fault's IRET an interrupt shows only where it preempts. */
    if (invalid == INVALID_INTERRUPT || (invalid == INVALID_PREEMPTED && calls_system(trial)))
        split(trial);
    return invalid;
}

static void print(const Trial *trial, Line *line)
{
    if (trial->pieces > 1)
        line_add(line, " pieces=%lu", trial->pieces);
    else if (state.has_base)
        line_add(line, " base=%ld", state.base);
    if (takes_ticks(trial))
        line_add(line, " ticks=%lu", trial->totals.ticks);
}

const Measure count_measure = {prepare, start_trial, .try_once = try_once, .print = print};
