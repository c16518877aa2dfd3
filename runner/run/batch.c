#include "runner/run/batch.h"

#include "runner/log/describe_machine.h"
#include "runner/measure/chase.h"
#include "runner/measure/trial.h"

#define GENERAL_COUNTERS LOW_BITS(FIRST_FIXED)

static Group group;
static Trial trial;

/* Makes the group and the trial for one item. False if the machine cannot run that. */
static bool lay_out(const Batch *batch, const Scan *scan, Text item, const char **objection)
{
    static unsigned serial = INT32_MAX; /* beyond the numbers of the plan's groups */
    const PmuFamily *family = batch->core->pmu.family;
    scan_group(scan, item, batch->plan->kernels, &group);
    for (const Member *member = batch->members; member < batch->members + batch->count; member++) {
        const Subject *subject = member->subject;
        uint64_t event = subject->event ^ scan->flip;
        /* A companion has no sweep to give it NetBurst's active-thread mode. */
        event = family->with_mode ? family->with_mode(event, group_point(&group, 0).at[AXIS_MODE]) : event;
        Companion slot = {SELF, member->counter, event, 0};
        if (member == batch->members)
            group.event = slot.event;
        else
            group.also[group.also_count++] = slot;
        if (scan->mirror)
            group.also[group.also_count++] = (Companion){SIBLING, slot.counter, slot.event, 0};
        for (unsigned i = 0; i < subject->step_count; i++)
            group.steps[group.step_count++] = subject->steps[i];
        group.local_gate |= subject->local_gate;
        group.plain_write |= subject->plain_write;
        group.witness &= !subject->alone;
    }
    trial = (Trial){.core = batch->core,
                    .group = &group,
                    .group_number = ++serial,
                    .number = batch->number,
                    .repeats = group.repeats,
                    .point = group_point(&group, 0)};
    trial.point.at[AXIS_COUNTER] = batch->members[0].counter;
    *objection = NULL;
    return window_is_possible(batch->core, &group, &trial.point, objection);
}

static Text first_item(const Scan *scan)
{
    Text items = scan->items;
    return text_split(&items, ",");
}

static uint64_t usable_counters(const Batch *batch, const Subject *subject)
{
    return subject->counters & batch->core->pmu.counters & ~batch->core->pmu.busy;
}

bool batch_add(Batch *batch, const Scan *scan, const Subject *subject, const char **objection)
{
    uint64_t free = usable_counters(batch, subject);
    *objection = NULL;
    for (const Member *other = batch->members; other < batch->members + batch->count; other++) {
        if (subject->alone || other->subject->alone || subject->uses & other->subject->uses)
            return false;
        free &= ~BIT(other->counter);
    }
    if (batch->count == MAX_BATCH)
        return false;
    /* A machine that does not say which counter it gave takes only a wish for any. */
    if (free & GENERAL_COUNTERS && batch->core->traits.under_linux)
        free |= BIT(ANY_COUNTER);
    Member *member = &batch->members[batch->count++];
    for (const char *own; free; free &= free - 1) {
        *member = (Member){.subject = subject, .counter = __builtin_ctzll(free)};
        if (lay_out(batch, scan, first_item(scan), &own))
            return true;
        *objection = own ? own : *objection;
    }
    batch->count--;
    return false;
}

static Batch only(const Batch *batch, unsigned index)
{
    Batch single = *batch;
    single.members[0] = batch->members[index];
    single.count = 1;
    return single;
}

bool batch_is_accepted(const Batch *batch, const Scan *scan, unsigned index)
{
    Batch single = only(batch, index);
    const char *unused;
    if (!lay_out(&single, scan, first_item(scan), &unused))
        return true;
    trial.repeats = trial.point.at[AXIS_TURNS] = 1;
    trial_run_tries(&trial, 0, NULL);
    return !(trial.fault.happened && trial.fault.by_msr);
}

static int64_t slope(const Tuple *tuple, size_t index)
{
    return tuple->values[2 * index + 1] - tuple->values[2 * index];
}

uint64_t batch_idle_counters(const Batch *batch, const Scan *scan)
{
    const char *unused;
    uint64_t idle = 0;
    if (!batch->count || !lay_out(batch, scan, first_item(scan), &unused) || !chase_prepare(group.kernel))
        return 0;
    trial.repeats = 1;
    trial_run_tries(&trial, 0, NULL);
    for (size_t i = 0; trial.totals.tries.rows && i < batch->count; i++)
        idle |= trial.totals.tries.tuples[0].values[2 * i + 1] ? 0 : BIT(batch->members[i].counter);
    return idle;
}

/* What the short window held beyond the slope. */
static int64_t extra(const Tuple *tuple, size_t index)
{
    return tuple->values[2 * index] - slope(tuple, index);
}

static void print_series(Line *line, unsigned index, int64_t (*value)(const Tuple *, size_t))
{
    const Tally *tries = &trial.totals.tries;
    int64_t first = value(tries->tuples, index);
    uint64_t valid = 0, equal = 0;
    for (unsigned row = 0; row < tries->rows; row++) {
        valid += tries->counts[row];
        equal += value(&tries->tuples[row], index) == first ? tries->counts[row] : 0;
    }
    line_add(line, valid == 1 && trial.repeats > 1 ? "%ld?" : "%ld", first);
    for (unsigned row = 0; row < tries->rows && equal < trial.repeats; row++) {
        int64_t change = value(&tries->tuples[row], index) - first;
        for (uint64_t i = !row; i < tries->counts[row]; i++)
            line_add(line, change < 0 ? "%ld" : "+%ld", change);
    }
}

static void print_counts(const Member *member, unsigned index)
{
    Line *line = &member->results->cells;
    print_series(line, index, slope);
    /* Each piece of a window adds its own cost. */
    if (member->subject->windows && trial.pieces == 1) {
        line_add(line, "/");
        print_series(line, index, extra);
    }
}

static void note_lead(Results *results, unsigned index, Text item)
{
    const Tally *tries = &trial.totals.tries;
    int64_t turns = (int64_t)trial.point.at[AXIS_TURNS], least = turns;
    for (unsigned row = 0; row < tries->rows; row++)
        least = MIN(least, slope(&tries->tuples[row], index));
    if (1000 * least / turns > results->rate) {
        results->rate = 1000 * least / turns;
        results->moved_by = item;
    }
}

static void note_disturbances(Results *results)
{
    for (unsigned reason = 0; reason < INVALID_FAULT; reason++) {
        results->redone[reason] += trial.totals.redone[reason];
        results->invalid[reason] += trial.totals.invalid[reason];
    }
    results->blind = MAX(results->blind, trial_blind_spot(&trial));
}

/* Linux puts only a batch's first event where it is asked to. Without RDPMC it does not say where the rest
 * are. */
static void note_counter(Results *results, unsigned index)
{
    if (index && trial.core->traits.under_linux && trial.setting.known)
        results->counter = index < trial.setting.given_count ? trial.setting.given[index] : ANY_COUNTER;
}

static void count_item(const Batch *batch, const Scan *scan, Text item)
{
    const char *unused;
    bool possible = lay_out(batch, scan, item, &unused) && chase_prepare(group.kernel);
    if (possible)
        trial_run_tries(&trial, 0, NULL);
    for (unsigned i = 0; i < batch->count; i++) {
        Results *results = batch->members[i].results;
        Line *line = &results->cells;
        if (!possible)
            line_add(line, ".");
        else if (trial.fault.happened && trial.fault.vector == VECTOR_ALARM)
            line_add(line, "!timeout");
        else if (trial.fault.happened)
            line_add(line, trial.fault.by_msr ? "!msr" : "!%u", trial.fault.vector);
        else if (trial.totals.tries.rows)
            print_counts(&batch->members[i], i);
        else
            line_add(line, "x");
        if (!possible)
            continue;
        note_disturbances(results);
        note_counter(results, i);
        if (scan->lead && !trial.fault.happened && trial.totals.tries.rows)
            note_lead(results, i, item);
    }
}

static void separate(const Batch *batch)
{
    for (unsigned i = 0; i < batch->count; i++) {
        Line *line = &batch->members[i].results->cells;
        if (line->text[line->length - 1] != '=')
            line_add(line, ",");
    }
}

static void count_items(const Batch *batch, const Scan *scan)
{
    for (Text items = scan->items; items.length;) {
        separate(batch);
        count_item(batch, scan, text_split(&items, ","));
    }
}

static void count_on_each_counter(Batch *single, const Scan *scan)
{
    Member *member = single->members;
    for (uint64_t left = usable_counters(single, member->subject); left; left &= left - 1) {
        member->counter = __builtin_ctzll(left);
        separate(single);
        describe_counter(&member->results->cells, member->counter);
        line_add(&member->results->cells, ":");
        count_item(single, scan, first_item(scan));
    }
}

void batch_count(const Batch *batch, const Scan *scan)
{
    if (scan->each == EACH_BATCH && batch->count)
        count_items(batch, scan);
    for (unsigned i = 0; scan->each != EACH_BATCH && i < batch->count; i++) {
        Batch single = only(batch, i);
        Scan own = *scan;
        if (scan->follow && single.members->results->moved_by.length)
            own.items = single.members->results->moved_by;
        if (scan->each == EACH_COUNTER)
            count_on_each_counter(&single, &own);
        else
            count_items(&single, &own);
    }
}
