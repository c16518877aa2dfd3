#include "runner/measure/trial.h"

#include "runner/cpu/tsc.h"
#include "runner/log/log.h"
#include "runner/machine.h"
#include "runner/measure/chase.h"
#include "runner/measure/measure.h"

/* A baseline is given up after so many invalid windows in a row. */
#define BASELINE_ATTEMPTS 3
/* A dry run gets this, and a microsecond for each declared instruction. */
#define DRY_RUN_TIME (3 * SECOND)

/* The core on which SMIs, or what looks like them, have been seen. */
static const Core *disturbed_core;

static Validity run_window(Trial *trial, Window *window)
{
    Validity invalid = window_run(window);
    /* What a script does depends on what it reads, so the transcript of a try that failed is kept. */
    if (window->setting.known && !trial->script_has_failed) {
        trial->setting = window->setting;
        transcript_copy(&trial->own_accesses, &window->own_accesses);
        transcript_copy(&trial->other_accesses, &window->other_accesses);
    }
    trial->script_has_failed |= !invalid && window->script.line;
    if (invalid == INVALID_FAULT)
        trial->fault = window->own.fault.happened ? window->own.fault : window->other.fault;
    return invalid;
}

static Validity run_timed_window(Trial *trial, Window *window, Timing *timing)
{
    GapLimit limit = trial->core->gap_limit;
    if (window->own.slots[0].period)
        limit.spare_runs = 0;
    Validity invalid = run_window(trial, window);
    timing->is_backup = window->counted_smis;
    timing->splittable &= !timing->is_backup;
    /* An SMI wakes the sibling too. */
    if (invalid == INVALID_SIBLING && timing_is_slow(timing, limit, window->duration, window->overflow_count))
        invalid = INVALID_GAP;
    Pace pace = invalid ? TIMING_USUAL : timing_add(timing, limit, window->duration, window->overflow_count);
    if (pace != TIMING_USUAL || invalid == INVALID_SMI || invalid == INVALID_GAP)
        disturbed_core = trial->core;
    trial->outdated |= pace == TIMING_QUICK && timing->is_relied_on;
    return pace == TIMING_SLOW ? INVALID_GAP : invalid;
}

/* Runs the same window back to back, so that no rhythm of SMIs strikes every run. Leaves it as it was. */
static Validity find_baseline(Trial *trial, Window *window, Timing *timing)
{
    static uint8_t fresh[WINDOW_HEAD];
    __builtin_memcpy(fresh, window, sizeof fresh);
    for (unsigned failures = 0; !timing_needs_splitting(timing);) {
        if (timing_has_baseline(timing, trial->number == 1 || disturbed_core == trial->core))
            return VALID;
        unsigned runs = timing->runs;
        Validity invalid = run_timed_window(trial, window, timing);
        failures = timing->runs > runs ? 0 : failures + 1;
        if (invalid == INVALID_FAULT || failures == BASELINE_ATTEMPTS)
            return invalid;
        __builtin_memcpy(window, fresh, sizeof fresh);
    }
    return INVALID_GAP;
}

Validity trial_run_window(Trial *trial, Window *window, WindowKind kind)
{
    Validity invalid;
    if (kind == UNTIMED || trial->core->traits.smi_count) {
        invalid = run_window(trial, window);
    } else {
        Timing *timing = &trial->timings[kind];
        invalid = find_baseline(trial, window, timing);
        if (!invalid)
            invalid = run_timed_window(trial, window, timing);
        if (!invalid && timing_is_erratic(timing))
            invalid = INVALID_GAP;
        timing->is_relied_on |= !invalid;
        trial->only_timed |= !invalid && !window->counted_smis;
    }
    for (size_t i = 0; i < INVALID_FAULT; i++)
        trial->totals.redone[i] += window->redone[i];
    if (!invalid && window->has_evidence)
        range_add(&trial->totals.witness, (int64_t)window->evidence);
    return invalid;
}

static void try_once(Trial *trial, Verdict *verdict)
{
    const Measure *measure = measure_of(trial->group);
    Totals *totals = &trial->totals;
    Outcome outcome;
    Validity invalid = measure->try_once(trial, &outcome);
    for (unsigned attempt = 1; invalid && invalid != INVALID_FAULT && attempt < trial->core->attempts;
         attempt++) {
        totals->redone[invalid]++;
        invalid = measure->try_once(trial, &outcome);
    }
    if (invalid && invalid != INVALID_FAULT)
        totals->invalid[invalid]++;
    if (invalid)
        return;
    int row = tally_add(&totals->tries, &outcome.tuple);
    if (totals->tries.counts[row] == 1)
        totals->outcomes[row] = outcome;
    verdict->valid = true;
    if (outcome.deviates && !verdict->deviates) {
        verdict->deviates = true;
        verdict->example = outcome;
    }
}

typedef struct {
    Trial *trial;
    uint64_t until, tries;
    Verdict verdict;
    bool finished;
} Progress;

/*
 * A kernel that came with the plan may never end, and a window cannot be stopped. That takes seconds to show,
 * so it is found out once for the group.
 */
static Fault dry_run(const Trial *trial)
{
    static unsigned endless_group;
    const Group *group = trial->group;
    if (endless_group == trial->group_number)
        return (Fault){.happened = true, .vector = VECTOR_ALARM};
    Window *window = window_prepare(trial->core, group, &trial->point, 2, false);
    uint64_t allowed = DRY_RUN_TIME + window_instructions(window);
    log_alive(allowed);
    Fault fault = machine_dry_run(window, allowed);
    if (fault.happened && fault.vector == VECTOR_ALARM)
        endless_group = trial->group_number;
    return fault;
}

/* Takes back the record's tries, to be run again. */
static void retire_tries(Progress *progress)
{
    Trial *trial = progress->trial;
    Totals *totals = &trial->totals;
    for (unsigned row = 0; row < totals->tries.rows; row++) {
        totals->redone[INVALID_GAP] += totals->tries.counts[row];
        progress->tries -= totals->tries.counts[row];
    }
    totals->tries.rows = 0;
    progress->verdict = (Verdict){0};
    if (measure_of(trial->group)->start_record)
        measure_of(trial->group)->start_record();
    trial->outdated = false;
}

/* Tries until the trial is over or its record is full. */
static void fill_record(void *argument)
{
    Progress *progress = argument;
    Trial *trial = progress->trial;
    const Measure *measure = measure_of(trial->group);
    if (!progress->tries) {
        if (measure->start_trial)
            measure->start_trial(trial);
        if (trial->group->own_kernel)
            trial->fault = dry_run(trial);
    }
    trial->totals = (Totals){0};
    if (measure->start_record)
        measure->start_record();
    while (!trial->fault.happened && !progress->finished && trial->totals.tries.rows < TALLY_ROWS) {
        try_once(trial, &progress->verdict);
        progress->tries++;
        if (trial->outdated)
            retire_tries(progress);
        /* Counts that differ every time cannot be added up: soaking them would only flood the log. */
        bool soaking = progress->until && machine_wall_us() < progress->until &&
                       (trial->totals.tries.rows < TALLY_ROWS || trial->totals.outcomes[0].known);
        progress->finished = progress->tries >= trial->repeats && !soaking;
    }
}

uint64_t trial_next_number(void)
{
    static uint64_t numbered;
    return ++numbered;
}

Verdict trial_run_tries(Trial *trial, uint64_t until, void (*report)(const Trial *trial))
{
    Progress progress = {.trial = trial, .until = until};
    chase_prepare(trial->group->kernel); /* a batch's events are first tried with no regard to their counts */
    while (!progress.finished && !trial->fault.happened) {
        Fault fault = machine_run_tries(fill_record, &progress);
        if (fault.happened)
            trial->fault = fault;
        if (report)
            report(trial);
    }
    progress.verdict.tries = progress.tries;
    progress.verdict.apic_id = trial->setting.apic_id;
    return progress.verdict;
}

uint64_t trial_blind_spot(const Trial *trial)
{
    if (!trial->only_timed)
        return 0;
    return MAX(timing_blind_spot(&trial->timings[SHORT_WINDOW]),
               timing_blind_spot(&trial->timings[LONG_WINDOW]));
}
