#include "runner/run/every_cpu.h"

#include "runner/log/cpu_list.h"
#include "runner/log/log.h"
#include "runner/machine.h"

#define MAX_RESULTS 16
/* Of a record, for what stands before and after the part that trial_print writes. */
#define RESERVED (CPU_LIST_ROOM + 400)

/* What two processors must agree on. Times, skid and counts that nothing predicts may differ. */
typedef struct {
    bool no_smt;
    uint64_t moved, invalid[INVALID_FAULT];
    Fault fault;
    Tally tries;
} Summary;

typedef struct {
    Summary summary;
    uint64_t redone[INVALID_FAULT];
    Line first; /* the record of the first processor that had it, from RESERVED on */
} Result;

static struct {
    const Machine *machine;
    const Trial *trial;
    unsigned cpu_count, result_count;
    Result results[MAX_RESULTS];
    uint16_t had[MAX_CPUS][2]; /* for each core's threads, a bitmap of results */
} state;

static void summarize(const Trial *trial, Summary *summary)
{
    const Totals *totals = &trial->totals;
    *summary = (Summary){.no_smt = trial->core->traits.no_smt, .fault = trial->fault};
    __builtin_memcpy(summary->invalid, totals->invalid, sizeof summary->invalid);
    for (unsigned row = 0; row < totals->tries.rows; row++) {
        const Outcome *outcome = &totals->outcomes[row];
        int own = tally_add(&summary->tries, outcome->known ? &outcome->tuple : &(Tuple){0});
        summary->tries.counts[own] += totals->tries.counts[row] - 1;
        summary->moved += outcome->moved ? totals->tries.counts[row] : 0;
    }
}

static bool agree(const Summary *a, const Summary *b)
{
    return a->no_smt == b->no_smt && a->moved == b->moved && a->fault.happened == b->fault.happened &&
           a->fault.vector == b->fault.vector && a->fault.rip == b->fault.rip &&
           __builtin_memcmp(a->invalid, b->invalid, sizeof a->invalid) == 0 &&
           tally_equal(&a->tries, &b->tries);
}

static void log_result(unsigned index)
{
    const Result *result = &state.results[index];
    cpu_list_clear();
    for (unsigned i = 0; i < state.machine->core_count; i++)
        for (unsigned thread = 0; thread < 2; thread++)
            if (state.had[i][thread] & BIT(index))
                cpu_list_add(state.machine->cores[i].apic_ids[thread]);
    bool by_all = cpu_list_left() == state.cpu_count;
    for (bool first = true; first || (!by_all && cpu_list_left()); first = false) {
        Line *line = trial_begin_record(state.trial);
        if (by_all)
            line_add(line, " cpus=all");
        else
            cpu_list_print(line, "cpus", MAX_CPUS);
        line_add(line, "%s", result->first.text + RESERVED);
        if (first)
            trial_print_reasons(result->redone, line, "redone");
        log_commit();
    }
}

static void log_results(void)
{
    for (unsigned i = 0; i < state.result_count; i++)
        log_result(i);
    state.result_count = 0;
    __builtin_memset(state.had, 0, state.machine->core_count * sizeof state.had[0]);
}

static void keep_result(const Trial *trial)
{
    static Summary summary;
    uint16_t *had = &state.had[trial->core - state.machine->cores][trial->point.at[AXIS_THREAD]];
    unsigned index = 0;
    summarize(trial, &summary);
    /* A trial with many outcomes has several records, and each of them has to count. */
    while (index < state.result_count &&
           (*had & BIT(index) || !agree(&summary, &state.results[index].summary)))
        index++;
    if (index == MAX_RESULTS) {
        log_results();
        index = 0;
    }
    Result *result = &state.results[index];
    if (index == state.result_count) {
        state.result_count++;
        *result = (Result){.summary = summary, .first.length = RESERVED};
        trial_print(trial, &result->first);
    }
    for (size_t i = 0; i < INVALID_FAULT; i++)
        result->redone[i] += trial->totals.redone[i];
    *had |= BIT(index);
}

/* Under a soak the first takes its share of the time, and the others as many tries, so that they can agree.
 */
static void run_on(const Core *core, unsigned thread, uint64_t until, Verdict *all)
{
    static Trial trial;
    const char *unused;
    trial = *state.trial;
    trial.core = core;
    trial.point.at[AXIS_THREAD] = thread;
    if (core->no_pmu || !window_is_possible(core, trial.group, &trial.point, &unused))
        return;
    uint64_t now = machine_wall_us(),
             share = !all->tries && until > now ? (until - now) / state.cpu_count : 0;
    trial.repeats = MAX(trial.repeats, all->tries);
    Verdict verdict = trial_run_tries(&trial, share ? now + share : 0, keep_result);
    all->tries = MAX(all->tries, verdict.tries);
    all->valid |= verdict.valid;
    if (verdict.deviates && !all->deviates) {
        all->deviates = true;
        all->example = verdict.example;
        all->apic_id = core->apic_ids[thread];
    }
}

Verdict every_cpu_run(const Machine *machine, const Trial *trial, uint64_t until)
{
    const Core *end = machine->cores + machine->core_count;
    Verdict all = {0};
    state.machine = machine;
    state.trial = trial;
    state.cpu_count = 0;
    for (const Core *core = machine->cores; core < end; core++)
        state.cpu_count += core_same_kind(core, trial->core) ? core_threads(core) : 0;
    for (const Core *core = machine->cores; core < end; core++)
        for (unsigned thread = 0; core_same_kind(core, trial->core) && thread < core_threads(core); thread++)
            run_on(core, thread, until, &all);
    log_results();
    return all;
}
