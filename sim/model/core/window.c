#include "model/core/window.h"

#include "model/core/input.h"

static bool counts_work(const struct cpu *cpu)
{
    return cpu && cpu->type->pmu->any_input(cpu, input_counts_work);
}

bool window_is_open(const struct cpu *cpu)
{
    return counts_work(cpu) || counts_work(cpu->sibling);
}

bool window_is_nth(const struct cpu *cpu, enum fault fault)
{
    return cpu->config->fault[fault] && cpu->machine->windows % cpu->config->fault[fault] == 0;
}
