#include "runner/measure/sampling.h"

#include "runner/machine.h"

void sampling_start_trial(Trial *trial)
{
    trial->point.at[AXIS_TURNS] =
        machine_fit_turns(window_prepare(trial->core, trial->group, &trial->point, 1, true));
}

/* How often an event such as cycles overflows shows only now. A histogram needs all the samples it has left.
 */
Validity sampling_run_window(Trial *trial, Window *window)
{
    Validity invalid = trial_run_window(trial, window, SHORT_WINDOW);
    bool has_sampled = window->overflow_count || window->record_count;
    if (invalid == INVALID_THROTTLED && has_sampled && !trial->totals.tries.rows &&
        !trial->group->histogram) {
        trial->point.at[AXIS_TURNS] = (window->turns + 1) / 2;
        trial->timings[SHORT_WINDOW] = (Timing){0};
    }
    return invalid;
}

static bool has_histogram(const Group *group)
{
    return group->histogram && group->kernel->steps <= MAX_BINS;
}

void histogram_add(Histogram *histogram, const Group *group, uint64_t address)
{
    if (has_histogram(group))
        histogram->bins[kernel_step(group->kernel, address)]++;
}

void histogram_print(const Histogram *histogram, const Group *group, Line *line)
{
    if (has_histogram(group))
        series_print(histogram->bins, group->kernel->steps + 1, line, "hist");
}

Outcome outcome_of_sampling(int64_t seen, int64_t surplus, int64_t lost, int64_t unflagged, bool storm)
{
    Outcome outcome = {
        .tuple = {4, {surplus, lost, unflagged, storm}},
        .known = true,
        .expected = seen - surplus + lost,
        .observed = seen,
        .deviates = surplus || lost,
        .moved = seen,
    };
    while (outcome.tuple.width > 1 && !outcome.tuple.values[outcome.tuple.width - 1])
        outcome.tuple.width--;
    return outcome;
}
