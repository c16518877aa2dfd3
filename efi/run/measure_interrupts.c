/*
 * measure=overflow and measure=sample. Both hold each interrupt against the counter that the handler read,
 * not against the kernel's progress: so skid, which only delays an interrupt, is never taken for a fault.
 */
#include "run/period.h"
#include "run/trial.h"

/* More than a window and the last turn of a loop add or take away. */
#define BOUNDARY 8

typedef struct {
    const Pmu *pmu;
    unsigned counter;
    bool paced;
    Pacer pacer;
} Sampler;

static Sampler sampler_for(const Trial *trial)
{
    const Group *group = trial->group;
    int64_t period = (int64_t)trial->point.at[AXIS_PERIOD];
    Sampler sampler = {&trial->core->pmu, trial->point.at[AXIS_COUNTER], .pacer = {.armed = period}};
    sampler.paced = group->measure == MEASURE_SAMPLE && group->reload == RELOAD_LINUX;
    if (sampler.paced)
        sampler.pacer = pacer_start(period, (int64_t)group->limit_minimum, (int64_t)group->limit_alignment);
    return sampler;
}

/* Events past the period, by the counter. */
static int64_t overshoot(const Sampler *sampler, uint64_t value)
{
    return pmu_signed(sampler->pmu, sampler->counter, value) - sampler->pmu->driver->overflow_lag;
}

static bool has_wrapped(const Sampler *sampler, uint64_t value)
{
    return pmu_signed(sampler->pmu, sampler->counter, value) >= 0;
}

static void advance(Sampler *sampler, const Sample *sample)
{
    if (sampler->paced)
        pacer_step(&sampler->pacer, sampler->pacer.armed + overshoot(sampler, sample->counter));
}

/* Runs in the NMI handler. */
static void choose_reload(Probe *probe, const Sample *sample)
{
    Sampler *sampler = probe->context;
    advance(sampler, sample);
    probe->reload = pmu_preload(sampler->pmu, sampler->counter, sampler->pacer.armed);
}

static void note_interrupt(Trial *trial, const Scene *scene, const Sample *sample, int64_t over)
{
    const Group *group = trial->group;
    Totals *totals = &trial->totals;
    range_add(&totals->over, over);
    trial_add_to_histogram(trial, sample->rip);
    if (group->pmi == SIBLING)
        return;
    if (!kernel_holds(group->kernel, sample->rip)) {
        totals->late++;
    } else if (group->measure == MEASURE_OVERFLOW && group->counts < KERNEL_QUANTITIES) {
        int64_t at =
            kernel_position(group->kernel, group->counts, scene->turns, sample->rip, sample->turns_left);
        tally_add(&totals->positions, &(Tuple){1, {at}});
    }
}

/* A period just beyond the kernel's events may still be reached by the window's own: the counter tells. */
static bool is_due(const Trial *trial, const Scene *scene, const Sampler *sampler)
{
    int64_t events = trial_events(trial, scene, SELF), period = sampler->pacer.armed;
    if (trial->group->counts == COUNTS_UNKNOWN || (events && period <= events - BOUNDARY))
        return true;
    if (!events || period > events + BOUNDARY)
        return false;
    return scene->sample_count || overshoot(sampler, scene->own.finals[0]) >= 0;
}

static Outcome assess(Trial *trial, const Scene *scene)
{
    const Group *group = trial->group;
    const Session *session = &scene->own.session;
    Totals *totals = &trial->totals;
    Sampler sampler = sampler_for(trial);
    bool repeated = group->measure == MEASURE_SAMPLE, storm = scene->sample_count == SAMPLE_ROOM;
    bool due = is_due(trial, scene, &sampler);
    unsigned series = totals->series_length ? 0 : group->series;
    int64_t proper = 0, unflagged = 0;

    for (unsigned i = 0; i < scene->sample_count; i++) {
        const Sample *sample = &scene->samples[i];
        int64_t over = overshoot(&sampler, sample->counter);
        if (due && has_wrapped(&sampler, sample->counter) && (repeated || !proper)) {
            proper++;
            unflagged += !session->pmu->driver->flagged(session, sample);
            note_interrupt(trial, scene, sample, over);
        }
        if (i < series) {
            totals->armed[i] = sampler.pacer.armed;
            totals->counted[i] = sampler.pacer.armed + over;
            totals->series_length++;
        }
        advance(&sampler, sample);
    }

    /* A reloaded counter that has passed its period again is owed an interrupt. */
    bool owed = repeated && !storm && overshoot(&sampler, scene->own.finals[0]) >= 0;
    bool lost = due && (owed || (!proper && group->counts != COUNTS_UNKNOWN));
    int64_t seen = scene->sample_count + scene->stray_pmis;
    totals->seen += seen;
    totals->wrapped += has_wrapped(&sampler, scene->own.finals[0]);
    return outcome_of_sampling(seen, seen - proper, lost, unflagged, storm);
}

Spoilt measure_interrupts(Trial *trial, Outcome *outcome)
{
    Sampler sampler = sampler_for(trial);
    Scene *scene = scene_prepare(trial->core, trial->group, &trial->point, 1, true);
    Slot *slot = &scene->own.session.slots[0];
    slot->preload = scene->reload = pmu_preload(sampler.pmu, sampler.counter, sampler.pacer.armed);
    slot->interrupt = trial->group->pmi;
    scene->interrupts = true;
    scene->reloads = trial->group->measure == MEASURE_SAMPLE;
    scene->choose = sampler.paced ? choose_reload : NULL;
    scene->context = &sampler;
    Spoilt spoilt = trial_play(trial, scene, 0);
    if (!spoilt)
        *outcome = assess(trial, scene);
    return spoilt;
}
