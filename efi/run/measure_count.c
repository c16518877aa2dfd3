/* measure=count: two windows, one twice as long, whose difference is free of what a window adds. */
#include "run/trial.h"

/* Whether the kernels' declarations say what the slot should count. */
static bool is_known(const Trial *trial, const Scene *scene)
{
    const Group *group = trial->group;
    if (group->counts >= KERNEL_QUANTITIES)
        return group->counts == COUNTS_ZERO;
    if (scene->sibling_state == SIBLING_HALT || scene->sibling_state == SIBLING_PAIRED)
        return true;
    /* A sibling that loops does so in ring 0 for as long as it takes, with its kernel in the group's ring. */
    const Driver *driver = trial->core->pmu.driver;
    const Slot *slot = &scene->own.session.slots[0];
    return scene->sibling_state != SIBLING_PART && !driver->sees(slot, SIBLING, 0, true) &&
           !(scene->sibling_state == SIBLING_KERNEL && driver->sees(slot, SIBLING, group->ring, true));
}

static void expect(Trial *trial, const Scene *scene, Outcome *outcome)
{
    const Group *group = trial->group;
    const Driver *driver = trial->core->pmu.driver;
    const Slot *slot = &scene->own.session.slots[0];
    bool paired = scene->sibling_state == SIBLING_PAIRED, active = scene->sibling_state != SIBLING_HALT;
    outcome->known = is_known(trial, scene);
    outcome->expected = trial_events(trial, scene, SELF) + (paired ? trial_events(trial, scene, SIBLING) : 0);

    bool sees_the_way_to_ring_3 = group->ring && driver->sees(slot, SELF, 0, active);
    trial->has_base =
        outcome->known && !paired && group->counts < KERNEL_QUANTITIES && !sees_the_way_to_ring_3;
    if (trial->has_base)
        trial->base = driver->sees(slot, SELF, group->ring, active) ? group->kernel->once[group->counts] : 0;
}

Spoilt measure_count(Trial *trial, Outcome *outcome)
{
    const Group *group = trial->group;
    int64_t *values = outcome->tuple.values;
    outcome->tuple.width = 2 * (1 + group->also_count);
    for (int length = 0; length < 2; length++) {
        Scene *scene = scene_prepare(trial->core, group, &trial->point, length + 1, true);
        scene->own.session.slots[0].preload = trial->point.at[AXIS_PRELOAD];
        if (!length)
            expect(trial, scene, outcome);
        Spoilt spoilt = trial_play(trial, scene, length);
        if (spoilt)
            return spoilt;
        values[length] = scene_subject_count(scene);
        for (unsigned i = 0; i < group->also_count; i++)
            values[2 * (i + 1) + length] = scene_companion_count(scene, i);
    }
    outcome->observed = values[1] - values[0];
    outcome->deviates = outcome->known && outcome->observed != outcome->expected;
    return SPOILT_NOT;
}
