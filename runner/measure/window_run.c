#include "runner/measure/window_run.h"

#include "runner/cpu/tsc.h"
#include "runner/log/log.h"
#include "runner/machine.h"
#include "runner/measure/handshake.h"
#include "runner/measure/measure.h"

static Slot subject_slot(const Core *core, const Group *group, const Point *point)
{
    const PmuFamily *family = core->pmu.family;
    uint64_t event = family->with_mode ? family->with_mode(group->event, point->at[AXIS_MODE]) : group->event;
    if (point->at[AXIS_FILTER] != OWN_FILTER)
        event = family->with_filter(event, point->at[AXIS_FILTER]);
    return (Slot){.counter = point->at[AXIS_COUNTER], .event = event};
}

static Slot companion_slot(const Companion *also, const Point *point)
{
    return (Slot){
        .counter = also->counter == SAME_COUNTER ? point->at[AXIS_COUNTER] : also->counter,
        .event = also->event,
        .period = also->pebs_period,
        .pebs = also->pebs_period,
    };
}

static void add_slot(Thread *thread, Slot slot)
{
    thread->slots[thread->slot_count++] = slot;
}

Window *window_prepare(const Core *core, const Group *group, const Point *point, unsigned scale,
                       bool companions)
{
    static Window the_window;
    Window *window = &the_window;
    __builtin_memset(window, 0, WINDOW_HEAD);
    window->core = core;
    window->group = group;
    window->point = point;
    window->sibling_state = point->at[AXIS_SIBLING];
    window->turns = point->at[AXIS_TURNS] * scale;
    window->sibling_turns = group->sibling_turns * (window->sibling_state == SIBLING_PAIRED ? scale : 1);
    window->own.window = window->other.window = window;
    window->own.cpu = core->threads[point->at[AXIS_THREAD]];
    window->other.cpu = core->threads[!point->at[AXIS_THREAD]];

    add_slot(&window->own, subject_slot(core, group, point));
    for (unsigned i = 0; companions && i < group->also_count; i++)
        add_slot(group->also[i].owner == SELF ? &window->own : &window->other,
                 companion_slot(&group->also[i], point));
    if (measure_of(group)->prepare)
        measure_of(group)->prepare(window);
    return window;
}

/* A fixed counter has no event select. */
static const char *lacking_field(const Pmu *pmu, const Thread *thread)
{
    uint64_t selectable = (pmu->counters & LOW_BITS(FIRST_FIXED)) | BIT(ANY_COUNTER), events = 0;
    for (unsigned i = 0; i < thread->slot_count; i++)
        events |= selectable & BIT(thread->slots[i].counter) ? thread->slots[i].event : 0;
    return pmu_lacking_field(pmu, events);
}

bool window_is_possible(const Core *core, const Group *group, const Point *point, const char **objection)
{
    const PmuFamily *family = core->pmu.family;
    bool smt = core->threads[1];
    log_alive(0); /* Linux is asked about each point, and a sweep may have a million */
    if (!smt && (point->at[AXIS_THREAD] || point->at[AXIS_SIBLING] != SIBLING_HALT))
        return false;
    if ((point->at[AXIS_MODE] != MODE_ANY || point->at[AXIS_FILTER] != OWN_FILTER) &&
        !(smt && family->with_mode))
        return false;
    if (group->measure->needs_period && point->at[AXIS_PERIOD] <= family->overflow_lag)
        return false;
    if (group->pmi == SIBLING && !family->shared)
        return false;
    const Window *window = window_prepare(core, group, point, 1, true);
    if (!smt && window->other.slot_count)
        return false;
    *objection = lacking_field(&core->pmu, &window->own);
    if (!*objection)
        *objection = lacking_field(&core->pmu, &window->other);
    return !*objection && machine_can_run(window, objection);
}

/*
 * A shared witness runs only around the window, so it must read zero. The sibling's own also sees it halt and
 * wake; but if it ran for less than the settling time in all, it was halted when the window opened.
 */
static bool sibling_kept_its_state(Window *window)
{
    const Thread *witness = window->witness;
    window->has_evidence = witness || window->sibling_state != SIBLING_HALT;
    window->evidence = witness ? witness->counts[witness->slot_count - 1] : flag_get(&window->beats);
    uint64_t limit = witness == &window->own ? 1 : tsc_ticks(SETTLING_TIME);
    return window->own.in_step && window->other.in_step && (!witness || window->evidence < limit);
}

Validity window_run(Window *window)
{
    window->own_accesses.count = window->other_accesses.count = 0;
    log_alive(MIN(window_instructions(window), LONGEST_WINDOW)); /* at a microsecond for each */
    bool answered = machine_run_window(window, handshake_measurer, handshake_sibling);
    if (window->own.fault.happened || window->other.fault.happened)
        return INVALID_FAULT;
    if (window->own.invalid || window->other.invalid)
        return window->own.invalid ? window->own.invalid : window->other.invalid;
    return answered && (!window->other.cpu || sibling_kept_its_state(window)) ? VALID : INVALID_SIBLING;
}
