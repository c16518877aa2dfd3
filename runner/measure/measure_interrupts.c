/*
 * measure=overflow and measure=sample. Both hold each interrupt against the counter that the handler read,
 * not against the kernel's progress: so skid, which only delays an interrupt, is never taken for a fault.
 */
#include "runner/cpu/tsc.h"
#include "runner/lib/bins.h"
#include "runner/measure/measure.h"
#include "runner/measure/sampling.h"

static struct {
    uint64_t seen, wrapped, late, lateness;
    Tally positions;
    Bins skids; /* the same, for when they are too many for a tally */
    bool is_binned;
    Range over;
    int64_t armed[MAX_SERIES], counted[MAX_SERIES];
    unsigned series_length;
    Histogram histogram;
} totals;

static void prepare_overflow(Window *window)
{
    window->own.slots[0].period = window->point->at[AXIS_PERIOD];
    window->own.slots[0].interrupt = window->group->pmi;
    window->handler = HANDLER_NOTE;
}

static void prepare_sample(Window *window)
{
    prepare_overflow(window);
    window->handler = window->group->reload == RELOAD_LINUX ? HANDLER_PACE : HANDLER_RELOAD;
}

static void start_record(void)
{
    __builtin_memset(&totals, 0, sizeof totals);
}

static int64_t position_of(const Window *window, const Overflow *overflow)
{
    const Group *group = window->group;
    return kernel_position(group->kernel, group->counts, window->turns, overflow->rip, overflow->turns_left) +
           (group->counts == COUNTS_INSTRUCTIONS ? window->core->overhead.lead : 0);
}

static void note_interrupt(const Window *window, const Overflow *overflow)
{
    const Group *group = window->group;
    range_add(&totals.over, overflow->over);
    histogram_add(&totals.histogram, group, overflow->rip);
    if (group->pmi == SIBLING || overflow->early)
        return;
    bool is_late = !kernel_holds(group->kernel, overflow->rip);
    if (is_late) {
        totals.late++;
        totals.lateness = MAX(totals.lateness, window->lateness);
    }
    if (window->handler != HANDLER_NOTE || group->counts >= KERNEL_QUANTITIES)
        return;
    int64_t period = (int64_t)window->point->at[AXIS_PERIOD];
    /* Of a late one, only what the counter gained before the window closed is known. */
    int64_t at = is_late ? period + overflow->over : position_of(window, overflow);
    totals.is_binned |= tally_add(&totals.positions, &(Tuple){1, {at}}) < 0;
    bins_add(&totals.skids, at - period);
}

/* A period just beyond the kernel's events may still be reached by the window's own: the counter tells. */
static bool is_due(const Window *window)
{
    int64_t events = window_events(window, SELF), margin = window->core->overhead.most;
    int64_t period = (window->overflow_count ? window->overflows : &window->end)->armed;
    if (window->group->counts == COUNTS_UNKNOWN || (events && period <= events - margin))
        return true;
    /* The way into the kernel has events of its own, whatever the kernel has. */
    if ((!events && !window->core->overhead.lead) || period > events + margin)
        return false;
    return window->overflow_count || window->end.over >= 0;
}

/* Whether interrupt `i` is the one that the counter may add after a reload. */
static bool outran_reload(const Window *window, unsigned i)
{
    const Overflow *overflow = &window->overflows[i];
    return window->core->pmu.family->slow_reloads & BIT(window->point->at[AXIS_COUNTER]) &&
           window->handler != HANDLER_NOTE && i && overflow[-1].wrapped && !overflow->wrapped &&
           overflow->flagged;
}

static Outcome assess(const Window *window)
{
    const Group *group = window->group;
    bool repeated = window->handler != HANDLER_NOTE, storm = window->overflow_count == MAX_OVERFLOWS;
    bool due = is_due(window);
    unsigned series = totals.series_length ? 0 : group->series;
    int64_t proper = 0, unflagged = 0, allowed = 0;

    for (unsigned i = 0; i < window->overflow_count; i++) {
        const Overflow *overflow = &window->overflows[i];
        if (due && overflow->wrapped && (repeated || !proper)) {
            proper++;
            unflagged += !overflow->flagged;
            note_interrupt(window, overflow);
        }
        allowed += outran_reload(window, i);
        if (i < series) {
            totals.armed[i] = overflow->armed;
            totals.counted[i] = overflow->armed + overflow->over;
            totals.series_length++;
        }
    }

    /* A reloaded counter that has passed its period again is owed an interrupt. */
    bool owed = repeated && !storm && window->end.over >= 0;
    bool lost = due && (owed || (!proper && group->counts != COUNTS_UNKNOWN));
    int64_t seen = window->overflow_count + window->stray_pmis - allowed;
    totals.seen += seen;
    totals.wrapped += window->end.wrapped;
    Outcome outcome = outcome_of_sampling(seen, seen - proper, lost, unflagged, storm);
    outcome.moved |= window->end.wrapped;
    return outcome;
}

static Validity try_once(Trial *trial, Outcome *outcome)
{
    Window *window = window_prepare(trial->core, trial->group, &trial->point, 1, true);
    Validity invalid = sampling_run_window(trial, window);
    if (!invalid)
        *outcome = assess(window);
    return invalid;
}

static void print_sample(const Trial *trial, Line *line)
{
    line_add(line, " seen=%lu", totals.seen);
    if (totals.late)
        line_add(line, " late=%lu late_ns=%lu", totals.late, tsc_nanoseconds(totals.lateness));
    range_print(totals.over, line, "over");
    series_print(totals.armed, totals.series_length, line, "armed");
    series_print(totals.counted, totals.series_length, line, "counted");
    histogram_print(&totals.histogram, trial->group, line);
}

static void print_overflow(const Trial *trial, Line *line)
{
    print_sample(trial, line);
    line_add(line, " wrapped=%lu", totals.wrapped);
    if (totals.is_binned)
        bins_print(&totals.skids, (int64_t)trial->point.at[AXIS_PERIOD], line, "at");
    else
        tally_print(&totals.positions, line, "at");
}

const Measure overflow_measure = {prepare_overflow, sampling_start_trial, start_record, try_once,
                                  print_overflow};

const Measure sample_measure = {prepare_sample, sampling_start_trial, start_record, try_once, print_sample};
