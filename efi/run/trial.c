#include "run/trial.h"

#include "run/marker.h"
#include "x86/clock.h"
#include "x86/registers.h"

#define ATTEMPTS 4
#define WARM_UPS 2
/* In microseconds. An SMI takes longer than this, and the NMI handler less than that. */
#define GAP_TIME     20
#define HANDLER_TIME 10

/* Without an SMI count, an SMI shows only as a window that took too long. */
static bool has_gap(Trial *trial, const Scene *scene, int length)
{
    uint64_t *shortest = &trial->shortest[length];
    if (!*shortest || scene->duration < *shortest)
        *shortest = scene->duration;
    return scene->duration >
           *shortest + *shortest / 4 + clock_ticks(GAP_TIME + HANDLER_TIME * scene->sample_count);
}

Spoilt trial_play(Trial *trial, Scene *scene, int length)
{
    Spoilt spoilt = scene_play(scene);
    const Session *session = &scene->own.session;
    if (session->shown_count) {
        trial->ran = true;
        trial->apic_id = scene->apic_id;
        trial->shown_count = session->shown_count;
        __builtin_memcpy(trial->shown, session->shown, sizeof trial->shown);
    }
    if (spoilt == SPOILT_FAULT)
        trial->fault = scene->own.fault.happened ? scene->own.fault : scene->other.fault;
    if (!spoilt && length >= 0 && !trial->core->smi_counter && has_gap(trial, scene, length))
        return SPOILT_GAP;
    if (!spoilt && scene->has_evidence)
        range_add(&trial->totals.witness, (int64_t)scene->evidence);
    return spoilt;
}

int64_t trial_events(const Trial *trial, const Scene *scene, Who whose)
{
    const Group *group = trial->group;
    if (group->counts >= KERNEL_QUANTITIES ||
        !trial->core->pmu.driver->sees(&scene->own.session.slots[0], whose, group->ring,
                                       scene->sibling_state != SIBLING_HALT))
        return 0;
    return whose == SELF ? group->kernel->per_turn[group->counts] * (int64_t)scene->turns
                         : group->sibling_kernel->per_turn[group->counts] * (int64_t)scene->sibling_turns;
}

void trial_add_to_histogram(Trial *trial, uint64_t address)
{
    if (trial->group->histogram && trial->group->kernel->steps <= HISTOGRAM_ROOM)
        trial->totals.histogram[kernel_step(trial->group->kernel, address)]++;
}

Outcome outcome_of_sampling(int64_t seen, int64_t surplus, int64_t lost, int64_t unflagged, bool storm)
{
    Outcome outcome = {
        .tuple = {4, {surplus, lost, unflagged, storm}},
        .known = true,
        .expected = seen - surplus + lost,
        .observed = seen,
        .deviates = surplus || lost,
    };
    while (outcome.tuple.width > 1 && !outcome.tuple.values[outcome.tuple.width - 1])
        outcome.tuple.width--;
    return outcome;
}

static Spoilt measure(Trial *trial, Outcome *outcome)
{
    static Spoilt (*const measures[])(Trial *, Outcome *) = {
        [MEASURE_COUNT] = measure_count,
        [MEASURE_OVERFLOW] = measure_interrupts,
        [MEASURE_SAMPLE] = measure_interrupts,
        [MEASURE_PEBS] = measure_pebs,
    };
    return measures[trial->group->measure](trial, outcome);
}

static void try_once(Trial *trial, Verdict *verdict)
{
    Totals *totals = &trial->totals;
    Outcome outcome;
    Spoilt spoilt = measure(trial, &outcome);
    for (int attempt = 1; spoilt && spoilt != SPOILT_FAULT && attempt < ATTEMPTS; attempt++) {
        totals->redone[spoilt]++;
        spoilt = measure(trial, &outcome);
    }
    if (spoilt) {
        if (spoilt != SPOILT_FAULT)
            totals->invalid[spoilt]++;
        return;
    }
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

/* A kernel that never ends takes seconds to show it, so that is found out once for its group. */
static Fault rehearse(const Trial *trial)
{
    static unsigned endless_group;
    if (endless_group == trial->group_number)
        return (Fault){.happened = true, .vector = VECTOR_ALARM};
    Fault fault = scene_rehearse(scene_prepare(trial->core, trial->group, &trial->point, 2, false));
    if (fault.happened && fault.vector == VECTOR_ALARM)
        endless_group = trial->group_number;
    return fault;
}

/* Tries until the trial is over or its record is full. */
static void fill_record(void *argument)
{
    Progress *progress = argument;
    Trial *trial = progress->trial;
    Outcome unused;
    if (!progress->tries && trial->group->own_kernel)
        trial->fault = rehearse(trial);
    for (int i = 0; !progress->tries && !trial->core->smi_counter && !trial->fault.happened && i < WARM_UPS;
         i++)
        measure(trial, &unused);
    trial->totals = (Totals){0};
    while (!trial->fault.happened && !progress->finished && trial->totals.tries.rows < TALLY_ROWS) {
        try_once(trial, &progress->verdict);
        /* Counts that differ every time cannot be added up: soaking them would only flood the log. */
        bool soaking = progress->until && clock_wall_us() < progress->until &&
                       (trial->totals.tries.rows < TALLY_ROWS || trial->totals.outcomes[0].known);
        progress->finished = ++progress->tries >= trial->group->repeats && !soaking;
    }
}

Verdict trial_run(Trial *trial, uint64_t until)
{
    Progress progress = {.trial = trial, .until = until};
    Cpu *boot = trial->core->boot;
    trial->lost = !marker_enter(trial->number);
    if (trial->lost)
        trial_log(trial);
    while (!progress.finished && !trial->fault.happened && !trial->lost) {
        cpu_enter(boot);
        if (!cpu_guard(boot, fill_record, &progress))
            trial->fault = boot->fault;
        cpu_leave();
        trial_log(trial);
    }
    return progress.verdict;
}
