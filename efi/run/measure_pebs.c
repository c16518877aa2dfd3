/* measure=pebs: each record is placed by the kernel's own registers, so the counter is not its own witness.
 */
#include "run/spacing.h"
#include "run/trial.h"

#define LESSON_RECORDS 10
#define LESSON_MINIMUM 3
#define MOST_PER_CYCLE 4 /* instructions: sizes the lesson for an event that follows time */

/* The unit of positions. */
static unsigned quantity(const Group *group)
{
    return group->counts < KERNEL_QUANTITIES ? group->counts : COUNTS_INSTRUCTIONS;
}

static Scene *prepare(const Trial *trial, uint64_t period, bool companions)
{
    bool by_handler = trial->group->reload == RELOAD_HANDLER;
    Scene *scene = scene_prepare(trial->core, trial->group, &trial->point, 1, companions);
    Slot *slot = &scene->own.session.slots[0];
    slot->preload = scene->reload = pmu_preload(&trial->core->pmu, slot->counter, period);
    scene->interrupts = scene->reloads = by_handler;
    pebs_set_reset(scene_debug_store(), &trial->core->pmu, slot->counter, by_handler ? 0 : slot->preload);
    return scene;
}

static int64_t position(const Trial *trial, const Scene *scene, const PebsRecord *record)
{
    return kernel_position(trial->group->kernel, quantity(trial->group), scene->turns, record->rip,
                           record->turns_left);
}

/* Records are P apart on some chips and P + 1 or more on others: a long period shows which. */
static Spoilt learn(Trial *trial)
{
    const Group *group = trial->group;
    const Pmu *pmu = &trial->core->pmu;
    Scene *scene = prepare(trial, group->learn, false);
    uint64_t events =
        LESSON_RECORDS * group->learn * (group->counts < KERNEL_QUANTITIES ? 1 : MOST_PER_CYCLE);
    scene->turns = events / MAX(group->kernel->per_turn[quantity(group)], 1) + 1;
    Spoilt spoilt = trial_play(trial, scene, -1);
    if (spoilt)
        return spoilt;

    int64_t gaps[LESSON_RECORDS], last = -1;
    unsigned count = 0;
    for (unsigned i = 0; i < pebs_count(scene_debug_store(), pmu) && count < LENGTH(gaps); i++) {
        PebsRecord record = pebs_record(scene_debug_store(), pmu, i);
        if (!kernel_holds(group->kernel, record.rip))
            continue;
        int64_t at = position(trial, scene, &record);
        if (last >= 0)
            gaps[count++] = at - last;
        last = at;
    }
    if (count < LESSON_MINIMUM)
        return SPOILT_UNLEARNT;
    trial->learnt = median(gaps, count) - (int64_t)group->learn;
    trial->has_learnt = true;
    return SPOILT_NOT;
}

static uint64_t other_pebs_counters(const Session *session)
{
    uint64_t bits = 0;
    for (unsigned i = 1; i < session->slot_count; i++)
        bits |= session->slots[i].pebs ? BIT(session->slots[i].counter) : 0;
    return bits;
}

/* A handler's reload starts the period late, by the events that it found in the counter. */
static int64_t longest_delay(const Scene *scene)
{
    int64_t longest = 0;
    for (unsigned i = 0; i < scene->sample_count; i++)
        longest = MAX(longest, pmu_signed(&scene->core->pmu, scene->own.session.slots[0].counter,
                                          scene->samples[i].counter));
    return longest;
}

static Outcome assess(Trial *trial, const Scene *scene, unsigned count)
{
    const Group *group = trial->group;
    int64_t period = (int64_t)trial->point.at[AXIS_PERIOD], long_period = (int64_t)group->learn, seen = 0;
    Spacing spacing = group->counts < KERNEL_QUANTITIES
                          ? spacing_of_events(period, MAX(trial->learnt, longest_delay(scene)))
                          : spacing_of_time((long_period + trial->learnt) * period / long_period);
    uint64_t own = BIT(trial->point.at[AXIS_COUNTER]), others = other_pebs_counters(&scene->own.session);

    for (unsigned i = 0; i < count; i++) {
        PebsRecord record = pebs_record(scene_debug_store(), &trial->core->pmu, i);
        if ((others && !(record.counters & own)) || !kernel_holds(group->kernel, record.rip))
            continue;
        seen++;
        spacing_add(&spacing, position(trial, scene, &record), record.counters & others);
        trial_add_to_histogram(trial, record.address);
    }
    spacing_end(&spacing, group->kernel->per_turn[quantity(group)] * (int64_t)scene->turns);

    trial->totals.seen += seen;
    if (spacing.gaps.any) {
        range_add(&trial->totals.gaps, spacing.gaps.least);
        range_add(&trial->totals.gaps, spacing.gaps.most);
    }
    return outcome_of_sampling(seen, spacing.surplus, spacing.lost, 0, false);
}

Spoilt measure_pebs(Trial *trial, Outcome *outcome)
{
    Spoilt spoilt = trial->has_learnt ? SPOILT_NOT : learn(trial);
    if (spoilt)
        return spoilt;
    Scene *scene = prepare(trial, trial->point.at[AXIS_PERIOD], true);
    spoilt = trial_play(trial, scene, 0);
    if (spoilt)
        return spoilt;
    /* Some chips leave the last place in the buffer unused. */
    unsigned count = pebs_count(scene_debug_store(), &trial->core->pmu);
    if (count >= PEBS_ROOM - 1 || scene->sample_count == SAMPLE_ROOM)
        return SPOILT_FULL;
    *outcome = assess(trial, scene, count);
    return SPOILT_NOT;
}
