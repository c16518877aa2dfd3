#include "runner/run/spare.h"

#include "runner/cpu/counter_bits.h"
#include "runner/log/describe_machine.h"

static uint64_t swept_counter(const Group *group, uint64_t index)
{
    return list_at(&axes[AXIS_COUNTER].domain, group->lists[AXIS_COUNTER], index);
}

static uint64_t used_counters(const Group *group)
{
    uint64_t used = 0;
    for (uint64_t i = 0; i < group->lengths[AXIS_COUNTER]; i++)
        used |= BIT(swept_counter(group, i));
    for (unsigned i = 0; i < group->also_count; i++)
        used |= group->also[i].counter == SAME_COUNTER ? 0 : BIT(group->also[i].counter);
    return used;
}

/* Linux schedules round its own counters. */
static uint64_t firmwares_counters(const Core *core)
{
    return core->traits.under_linux ? 0 : core->pmu.busy;
}

bool spare_steps_intrude(const Core *core, const Group *group)
{
    for (const Step *step = group->steps; step < group->steps + group->step_count; step++)
        if (step->clear & counter_bits(&core->pmu, firmwares_counters(core), step->msr))
            return true;
    return false;
}

bool spare_is_lacking(const Core *core, const Group *group)
{
    return used_counters(group) & firmwares_counters(core);
}

/* The highest comes first, so that a check's groups all move to the same one, whatever their companions. */
static void choose_moves(const Core *core, const Group *group, unsigned *moves)
{
    uint64_t used = used_counters(group), free = group->spare & core->pmu.counters & ~core->pmu.busy & ~used;
    for (unsigned counter = 0; counter <= NO_COUNTER; counter++) {
        moves[counter] = counter;
        if (counter < FIRST_FIXED && free && group->spare & used & core->pmu.busy & BIT(counter)) {
            moves[counter] = 63 - __builtin_clzll(free);
            free &= ~BIT(moves[counter]);
        }
    }
}

static void move_companions(Group *group, const unsigned *moves, Line *line)
{
    for (unsigned i = 0; i < group->also_count; i++) {
        Companion *also = &group->also[i];
        also->counter = moves[also->counter];
        line_add(line, "%s%s:", i ? "," : " also=", also->owner == SELF ? "self" : "sibling");
        if (also->counter == SAME_COUNTER)
            line_add(line, "same");
        else
            describe_counter(line, also->counter);
        line_add(line, ":0x%lx", also->event);
        if (also->pebs_period)
            line_add(line, ":%lu", also->pebs_period);
    }
}

Text spare_move(const Core *core, Group *group, Text fields, unsigned index)
{
    static Line lines[MAX_GROUPS];
    Line *line = &lines[index];
    unsigned moves[NO_COUNTER + 1];
    if (!(group->spare & used_counters(group) & firmwares_counters(core)))
        return fields;
    choose_moves(core, group, moves);
    line_clear(line);
    for (Text key, value; plan_next_field(&fields, &key, &value);)
        if (!text_lists(text_of("cpus,counter,also"), key))
            line_add(line, "%.*s=%.*s ", TEXT_ARGS(key), TEXT_ARGS(value));
    line_add(line, "counter=");
    size_t start = line->length;
    for (uint64_t i = 0; i < group->lengths[AXIS_COUNTER]; i++) {
        line_add(line, i ? "," : "");
        describe_counter(line, moves[swept_counter(group, i)]);
    }
    group_set_list(group, AXIS_COUNTER, (Text){line->text + start, line->length - start});
    move_companions(group, moves, line);
    return text_of(line->text);
}
