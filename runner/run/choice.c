#include "runner/run/choice.h"

void choice_number_cores(Machine *machine)
{
    Core *cores = machine->cores;
    for (unsigned i = 1; i < machine->core_count; i++) {
        Core core = cores[i];
        unsigned at = i;
        for (; at && cores[at - 1].apic_ids[0] > core.apic_ids[0]; at--)
            cores[at] = cores[at - 1];
        cores[at] = core;
    }
    for (unsigned i = 1; i < machine->core_count; i++)
        cores[i].number =
            cores[i - 1].number + !identity_same_core(&cores[i - 1].pmu.identity, &cores[i].pmu.identity);
}

bool choice_is_possible(const Plan *plan, const Machine *machine, uint64_t *missing)
{
    unsigned last = machine->core_count ? machine->cores[machine->core_count - 1].number : 0;
    for (uint64_t i = 0, length = list_length(&core_numbers, plan->cores); i < length; i++) {
        *missing = list_at(&core_numbers, plan->cores, i);
        if (*missing != ALL_CORES && *missing > last)
            return false;
    }
    return true;
}

static bool is_named(const Plan *plan, const Core *core)
{
    return list_has(&core_numbers, plan->cores, ALL_CORES) ||
           list_has(&core_numbers, plan->cores, core->number);
}

/* A core that the plan names comes first, then one with a PMU, then one with two threads. */
static unsigned rank(const Plan *plan, const Core *core)
{
    return 4 * is_named(plan, core) + 2 * !core->no_pmu + (core->threads[1] != NULL);
}

static bool leads_its_kind(const Plan *plan, const Machine *machine, const Core *core)
{
    unsigned own = rank(plan, core);
    for (const Core *other = machine->cores; other < machine->cores + machine->core_count; other++)
        if (core_same_kind(core, other) && rank(plan, other) + (other < core) > own)
            return false;
    return true;
}

Duties choice_duties(const Plan *plan, const Machine *machine, const Core *core)
{
    bool leads = leads_its_kind(plan, machine, core);
    return (Duties){.own = plan->cores.length ? is_named(plan, core) : leads, .every_cpu = leads};
}
