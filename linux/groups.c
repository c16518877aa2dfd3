/* Which of the plan's trials can run under Linux, and how a group is changed so that they can. */
#include "linux/events.h"
#include "linux/kernels.h"
#include "linux/sample_rate.h"
#include "linux/samples.h"
#include "runner/log/describe_machine.h"
#include "runner/machine.h"

/*
 * Linux's interrupt comes a few records before the end of its PEBS buffer. A short period could fill the rest
 * within the skid, and so lose records that the chip is not to blame for.
 */
#define SHORT_PEBS_PERIOD 128

static uint64_t exchange_rings(uint64_t event)
{
    uint64_t rings = event & (SELECT_USER | SELECT_KERNEL);
    return rings == SELECT_USER || rings == SELECT_KERNEL ? event ^ (SELECT_USER | SELECT_KERNEL) : event;
}

/* The plan's counter 0 mostly stands for any. Fills `list` if Linux needs another. */
static void adapt_counters(const Core *core, const Group *group, Line *list)
{
    uint64_t listed = 0, free = core->pmu.counters & ~core->pmu.busy, general = LOW_BITS(FIRST_FIXED);
    for (uint64_t i = 0; i < group->lengths[AXIS_COUNTER]; i++)
        listed |= BIT(list_at(&axes[AXIS_COUNTER].domain, group->lists[AXIS_COUNTER], i));
    line_clear(list);
    if (listed & BIT(0) && !core->threads[0]->pmu->rdpmc) {
        line_add(list, "any");
    } else if ((listed & general) == BIT(0) && !(free & BIT(0)) && free & general) {
        describe_counter(list, __builtin_ctzll(free));
        for (uint64_t fixed = listed & ~general; fixed; fixed &= fixed - 1) {
            line_add(list, ",");
            describe_counter(list, __builtin_ctzll(fixed));
        }
    }
}

/* The event counts the kernel's ring as it did before, and the other ring likewise. */
static void move_to_ring_3(Group *group, Line *line)
{
    group->ring = 3;
    group->event = exchange_rings(group->event);
    line_add(line, "event=0x%lx ring=3 moved=1", group->event);
    for (unsigned i = 0; i < group->also_count; i++) {
        Companion *also = &group->also[i];
        also->event = exchange_rings(also->event);
        line_add(line, "%s%s:", i ? "," : " also=", also->owner == SELF ? "self" : "sibling");
        if (also->counter == SAME_COUNTER)
            line_add(line, "same");
        else
            describe_counter(line, also->counter);
        line_add(line, also->pebs_period ? ":0x%lx:%lu" : ":0x%lx", also->event, also->pebs_period);
    }
}

Text machine_adapt_group(const Core *core, Group *group, Text fields, unsigned index)
{
    static Line lines[MAX_GROUPS], counters[MAX_GROUPS];
    Line *line = &lines[index], *list = &counters[index];
    bool moved = !group->ring && !((group->kernel->flags | group->sibling_kernel->flags) & KERNEL_PRIVILEGED);
    adapt_counters(core, group, list);
    line_clear(line);
    for (Text key, value; plan_next_field(&fields, &key, &value);)
        if (!(moved && text_lists(text_of("ring,event,also"), key)) &&
            !(list->length && text_is(key, "counter")))
            line_add(line, "%.*s=%.*s ", TEXT_ARGS(key), TEXT_ARGS(value));
    if (list->length) {
        group_set_list(group, AXIS_COUNTER, text_of(list->text));
        line_add(line, "counter=%s ", list->text);
    }
    if (moved)
        move_to_ring_3(group, line);
    return text_trim(text_of(line->text));
}

/* `gate` and `prime` are workarounds, for which Linux has its own. */
static bool needs_the_registers(const Window *window)
{
    const Group *group = window->group;
    return !events_can_take_steps(group) || group->plain_write || group->early_unmask ||
           group->reload != RELOAD_AUTO || window->own.slots[0].preload;
}

/* Handshakes in ring 3 would be counted, and nothing keeps other processes off the sibling. */
static bool needs_the_sibling(const Window *window)
{
    return sibling_needs_wide_window(window->sibling_state) || window->other.slot_count ||
           (thread_event_bits(&window->own) & SELECT_ANY_THREAD && !window->core->traits.no_smt);
}

/* Only RDPMC keeps Linux's own work out of a window. */
static bool would_count_linux(const Window *window)
{
    const Thread *own = &window->own;
    return thread_event_bits(own) & SELECT_KERNEL && (own->slots[0].period || !own->cpu->pmu->rdpmc);
}

static bool could_fill_pebs_buffer(const Window *window)
{
    const Slot *slot = &window->own.slots[0];
    int64_t events = window->group->counts < KERNEL_QUANTITIES ? window_events(window, SELF) : INT64_MAX;
    uint64_t holds = samples_pebs_buffer_holds(window->core);
    return slot->pebs && slot->period < SHORT_PEBS_PERIOD && events / slot->period > holds;
}

bool machine_can_run(const Window *window, const char **objection)
{
    const Pmu *pmu = &window->core->pmu;
    const Group *group = window->group;
    unsigned counter = window->own.slots[0].counter;
    if (counter != ANY_COUNTER && !(pmu->counters & BIT(counter)))
        return false;
    if (!group->ring || !kernel_can_run(group->kernel) || !kernel_can_run(group->sibling_kernel) ||
        needs_the_registers(window) || needs_the_sibling(window) || would_count_linux(window) ||
        could_fill_pebs_buffer(window))
        *objection = "stick";
    else if (counter != ANY_COUNTER && !window->own.cpu->pmu->rdpmc)
        *objection = "rdpmc";
    else
        *objection = events_objection(window);
    if (!*objection && !sample_rate_allows(window))
        *objection = "sample-rate";
    return !*objection;
}
