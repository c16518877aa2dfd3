/* measure=script: the group's script takes the place of the window, and says what it expects. */
#include "runner/measure/measure_script.h"

#include "runner/measure/measure.h"

/* The window's slot only names the counter and the event: the script programs them. */
static Validity try_once(Trial *trial, Outcome *outcome)
{
    Window *window = window_prepare(trial->core, trial->group, &trial->point, 1, false);
    Validity invalid = trial_run_window(trial, window, UNTIMED);
    ScriptResult result = window->script;
    *outcome = (Outcome){
        .tuple = {result.line ? 3 : 1, {result.line, result.observed, result.expected}},
        .expected = result.expected,
        .observed = result.observed,
        .deviates = result.line,
    };
    return invalid;
}

const Measure script_measure = {.try_once = try_once};

/* If no try is valid, the group's own will say why. */
static int64_t failing_line(const Core *core, const Group *group, Point point)
{
    static Trial trial;
    trial = (Trial){.core = core, .group = group, .point = point, .repeats = 1};
    Verdict verdict = trial_run_tries(&trial, 0, NULL);
    return verdict.deviates ? verdict.example.tuple.values[0] : 0;
}

static bool lacks_feature(const Core *core, const Group *group)
{
    static Group asking;
    asking = (Group){.measure = measure_find(text_of("script")),
                     .script = group->when,
                     .kernel = group->kernel,
                     .sibling_kernel = group->kernel};
    Point point = {0};
    point.at[AXIS_COUNTER] = __builtin_ctzll(core->pmu.counters & ~core->pmu.busy);
    point.at[AXIS_FILTER] = OWN_FILTER;
    point.at[AXIS_MODE] = MODE_ANY;
    return failing_line(core, &asking, point);
}

static ScriptObstacle rehearse(const Core *core, const Group *group)
{
    static Group rehearsal;
    rehearsal = *group;
    rehearsal.is_rehearsal = true;
    rehearsal.own_kernel = false;
    rehearsal.step_count = 0;
    for (uint64_t i = 0; i < group->points; i++) {
        const char *unused;
        Point point = group_point(group, i);
        int64_t line =
            window_is_possible(core, group, &point, &unused) ? failing_line(core, &rehearsal, point) : 0;
        if (line)
            return line == NEEDS_DEBUG_STORE ? NEEDS_DEBUG_STORE : NEEDS_BUSY_COUNTER;
    }
    return NO_OBSTACLE;
}

const char *script_obstacle(const Core *core, const Group *group)
{
    if (!group->script.length && !group->when.length)
        return NULL;
    if (core->traits.under_linux)
        return "stick";
    if (group->when.length && lacks_feature(core, group))
        return "feature";
    if (!group->script.length || (!core->pmu.busy && !pmu_has_arch_pebs(&core->pmu)))
        return NULL;
    static const char *const names[] = {[NEEDS_BUSY_COUNTER] = "busy", [NEEDS_DEBUG_STORE] = "debug-store"};
    return names[rehearse(core, group)];
}
