#include "window.h"

#include "machine.h"
#include "smm.h"

static bool counts_work(const struct cpu *cpu)
{
    return cpu && cpu->type->pmu->any_tap(cpu, tap_counts_work);
}

bool window_is_open(const struct cpu *cpu)
{
    return counts_work(cpu) || counts_work(cpu->sibling);
}

void window_opened(struct cpu *cpu)
{
    struct machine *machine = cpu->machine;
    const uint32_t *fault = machine->config.fault;

    if (machine->noise.write_cost == 2)
        machine_retire(machine, &(struct span){.runner = cpu, .activity.of[SIGNAL_INSTRUCTIONS] = 1});
    if (cpu->pmi.in_handler) {
        cpu->pmi.in_handler = false;
        return;
    }
    uint64_t number = ++machine->windows;
    bool dormant = fault[FAULT_RARE] && noise_draw(machine, fault[FAULT_RARE]);
    for (unsigned i = 0; i < machine->count; i++)
        machine->cpus[i].errata.dormant = dormant;
    if (fault[FAULT_SMI] && number % fault[FAULT_SMI] == 0)
        smm_visit(cpu);
    /* A reset takes a while to arrive, and the processor must not get further meanwhile. */
    if (number == fault[FAULT_HANG] || number == fault[FAULT_RESET])
        machine_stop(cpu);
    if (number == fault[FAULT_RESET])
        machine->guest->reset();
}
