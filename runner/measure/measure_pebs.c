/* measure=pebs: each record is located by the kernel's registers, so the counter is not its own witness. */
#include "runner/measure/measure.h"
#include "runner/measure/sampling.h"
#include "runner/measure/spacing.h"

/* Gaps between records at the long period: as many are wanted, and as many will do. */
#define CALIBRATION_GAPS       10
#define LEAST_CALIBRATION_GAPS 3
#define MOST_PER_CYCLE         4 /* instructions: sizes that window for an event that follows time */

/* Some chips leave the last entry of the buffer unused. */
#define FULL_BUFFER (MAX_PEBS_RECORDS - 1)

/* Characters that a trial's record needs after this measure's fields. */
#define LINE_RESERVE 100

/* Indexes in an outcome, after those of outcome_of_sampling. */
enum { AT_SHORTFALL = 4, AT_OVERSHOOT };

static bool is_calibrated;
static int64_t calibrated;

static struct {
    uint64_t seen;
    int64_t delay;
    Tally outcomes;
    Gaps gaps[TALLY_ROWS]; /* of each outcome's tries */
    Histogram histogram;
} totals;

static void prepare(Window *window)
{
    window->own.slots[0].period = window->point->at[AXIS_PERIOD];
    window->own.slots[0].pebs = true;
    window->handler = window->group->reload == RELOAD_HANDLER ? HANDLER_RELOAD : HANDLER_NONE;
}

static void start_trial(Trial *trial)
{
    sampling_start_trial(trial);
    is_calibrated = false;
    calibrated = 0;
}

static void start_record(void)
{
    __builtin_memset(&totals, 0, sizeof totals);
}

/* The unit of positions. */
static unsigned quantity(const Group *group)
{
    return group->counts < KERNEL_QUANTITIES ? group->counts : COUNTS_INSTRUCTIONS;
}

static int64_t position(const Window *window, const PebsRecord *record)
{
    return kernel_position(window->group->kernel, quantity(window->group), window->turns, record->rip,
                           record->turns_left);
}

/* Records are P apart on some chips and P + 1 or more on others: a long period shows which. */
static Validity learn(Trial *trial)
{
    const Group *group = trial->group;
    Window *window = window_prepare(trial->core, group, &trial->point, 1, false);
    uint64_t events =
        CALIBRATION_GAPS * group->learn * (group->counts < KERNEL_QUANTITIES ? 1 : MOST_PER_CYCLE);
    window->own.slots[0].period = group->learn;
    window->turns = events / MAX(group->kernel->per_turn[quantity(group)], 1) + 1;
    Validity invalid = trial_run_window(trial, window, UNTIMED);
    if (invalid)
        return invalid;
    /* Records that follow time are judged by this window alone, which must then be sound. */
    if (group->counts >= KERNEL_QUANTITIES && window->record_count >= FULL_BUFFER)
        return INVALID_FULL;

    int64_t gaps[CALIBRATION_GAPS], last = -1;
    unsigned count = 0;
    for (unsigned i = 0; i < window->record_count && count < LENGTH(gaps); i++) {
        if (!kernel_holds(group->kernel, window->records[i].rip))
            continue;
        int64_t at = position(window, &window->records[i]);
        if (last >= 0)
            gaps[count++] = at - last;
        last = at;
    }
    if (count < LEAST_CALIBRATION_GAPS)
        return INVALID_NO_SPACING;
    calibrated = median(gaps, count) - (int64_t)group->learn;
    is_calibrated = true;
    return VALID;
}

static uint64_t other_pebs_counters(const Thread *thread)
{
    uint64_t bits = 0;
    for (unsigned i = 1; i < thread->slot_count; i++)
        bits |= thread->slots[i].pebs ? BIT(thread->slots[i].counter) : 0;
    return bits;
}

/* A handler's reload starts the period late, by the events that it found in the counter. */
static int64_t longest_delay(const Window *window)
{
    int64_t longest = 0;
    for (unsigned i = 0; i < window->overflow_count; i++)
        longest = MAX(longest, window->overflows[i].over);
    return longest;
}

static SpacingLimits limits_of(const Window *window)
{
    int64_t period = (int64_t)window->own.slots[0].period, long_period = (int64_t)window->group->learn;
    if (window->group->counts < KERNEL_QUANTITIES)
        return spacing_of_events(period, MAX(calibrated, longest_delay(window)));
    return spacing_of_time((long_period + calibrated) * period / long_period);
}

static int64_t last_position(const Window *window)
{
    return window->group->kernel->per_turn[quantity(window->group)] * (int64_t)window->turns;
}

static bool is_measured(const Window *window, const PebsRecord *record)
{
    return (!other_pebs_counters(&window->own) || record->counters & BIT(window->own.slots[0].counter)) &&
           kernel_holds(window->group->kernel, record->rip);
}

/* Tries share an outcome only if their extreme spacings are alike, so that other limits can be applied to it.
 */
static Outcome keep(const Window *window, const Spacing *spacing)
{
    int64_t seen = 0;
    for (unsigned i = 0; i < window->record_count; i++) {
        if (is_measured(window, &window->records[i])) {
            seen++;
            histogram_add(&totals.histogram, window->group, window->records[i].address);
        }
    }
    totals.seen += seen;
    totals.delay = MAX(totals.delay, longest_delay(window));

    Outcome outcome = outcome_of_sampling(seen, spacing->surplus, spacing->lost, 0, false);
    Tuple *tuple = &outcome.tuple;
    tuple->values[AT_SHORTFALL] = spacing_shortfall(spacing);
    tuple->values[AT_OVERSHOOT] = spacing_overshoot(spacing);
    for (unsigned i = AT_SHORTFALL; i <= AT_OVERSHOOT; i++)
        tuple->width = tuple->values[i] ? i + 1 : tuple->width;
    int row = tally_add(&totals.outcomes, tuple);
    if (row >= 0)
        gaps_pool(&totals.gaps[row], spacing);
    return outcome;
}

/*
 * Basic records have no registers to locate them by, so only their number is judged. It deviates only if some
 * spacing must have broken its limit.
 */
static Validity count_records(const Window *window, Outcome *outcome)
{
    Spacing spacing = {.limits = limits_of(window)};
    int64_t events = last_position(window), owed = events / spacing.limits.usual, seen = 0;
    for (unsigned i = 0; i < window->record_count; i++)
        seen += is_measured(window, &window->records[i]);
    if (seen > events / spacing.limits.too_close + 1)
        spacing.surplus = seen - owed;
    else if (window->record_count >= FULL_BUFFER || window->overflow_count >= MAX_OVERFLOWS)
        return INVALID_FULL;
    else if ((seen + 1) * spacing.limits.too_far < events)
        spacing.lost = owed - seen;
    *outcome = keep(window, &spacing);
    return VALID;
}

static Validity try_once(Trial *trial, Outcome *outcome)
{
    bool is_basic = trial->core->pmu.pebs_is_basic;
    Validity invalid = is_calibrated || is_basic ? VALID : learn(trial);
    if (invalid)
        return invalid;
    Window *window = window_prepare(trial->core, trial->group, &trial->point, 1, true);
    invalid = sampling_run_window(trial, window);
    if (invalid)
        return invalid;
    if (is_basic)
        return count_records(window, outcome);

    Spacing spacing = {.limits = limits_of(window)};
    uint64_t others = other_pebs_counters(&window->own);
    for (const PebsRecord *record = window->records; record < window->records + window->record_count;
         record++)
        if (is_measured(window, record))
            spacing_add(&spacing, position(window, record), record->counters & others);
    spacing_allow_stalls(&spacing, window->record_count);

    /* A full buffer says nothing about the rest of the kernel. It is evidence if surplus records filled it.
     */
    if (window->record_count < FULL_BUFFER && window->overflow_count < MAX_OVERFLOWS)
        spacing_end(&spacing, last_position(window));
    else if (!spacing.surplus || last_position(window) / spacing.limits.usual >= FULL_BUFFER)
        return INVALID_FULL;
    *outcome = keep(window, &spacing);
    return VALID;
}

static void print_spacings(Line *line)
{
    Range range = {0};
    for (unsigned row = 0; row < totals.outcomes.rows; row++) {
        const GapHistogram *between = &totals.gaps[row].between;
        for (unsigned i = 0; i < between->length; i++) {
            range_add(&range, between->bins[i].least);
            range_add(&range, between->bins[i].most);
        }
    }
    range_print(range, line, "gaps");
    if (totals.delay)
        line_add(line, " delay=%ld", totals.delay);
    for (unsigned row = 0; row < totals.outcomes.rows; row++) {
        line_add(line, row ? ";%lu:" : " spacings=%lu:", totals.outcomes.counts[row]);
        gaps_print(&totals.gaps[row], line);
    }
}

static void print(const Trial *trial, Line *line)
{
    line_add(line, " seen=%lu", totals.seen);
    if (is_calibrated)
        line_add(line, " calibrated=%ld", calibrated);
    histogram_print(&totals.histogram, trial->group, line);
    if (!is_calibrated)
        return;
    /* Last, and whole or not at all: without them the host still has the outcomes. */
    size_t before = line->length;
    print_spacings(line);
    if (line->length > LINE_LIMIT - LINE_RESERVE) {
        line->length = before;
        line->text[before] = 0;
    }
}

const Measure pebs_measure = {prepare, start_trial, start_record, try_once, print};
