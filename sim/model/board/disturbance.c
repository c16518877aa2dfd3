#include "model/board/disturbance.h"

#include "model/board/clock.h"
#include "model/board/run.h"
#include "model/board/smm.h"
#include "model/core/noise.h"
#include "model/core/window.h"

enum { STRAY_INSTRUCTIONS = 500 };

/* Only the counters can tell: the guest's sibling stays at its HLT. One instruction a span, as in SMM. */
static void stray(struct cpu *sibling)
{
    struct span span = {.runner = sibling, .activity.of = {[SIGNAL_TICKS] = 1, [SIGNAL_INSTRUCTIONS] = 1}};

    if (!sibling || !cpu_has_halted(sibling))
        return;
    sibling->active = true;
    for (unsigned i = 0; i < STRAY_INSTRUCTIONS; i++)
        machine_retire(sibling->machine, &span);
    cpu_halt(sibling);
}

void disturb_window(struct cpu *cpu)
{
    struct machine *machine = cpu->machine;
    const uint32_t *fault = cpu->config->fault;

    if (machine->noise.write_cost == 2)
        machine_retire(machine, &(struct span){.runner = cpu, .activity.of[SIGNAL_INSTRUCTIONS] = 1});
    if (cpu->pmi.in_handler || cpu->in_foreign_nmi) {
        cpu->pmi.in_handler = false;
        return;
    }
    /* Under `only-core`, the windows of that core alone are numbered. */
    uint64_t number = machine->windows += cpu->config == &machine->config;
    bool dormant = fault[FAULT_RARE] && noise_draw(machine, fault[FAULT_RARE]);
    for (unsigned i = 0; i < machine->count; i++)
        machine->cpus[i].errata.dormant = dormant;
    smm_window_opened(cpu);
    if (window_is_nth(cpu, FAULT_STRAY_WAKE))
        stray(cpu->sibling);
    if (window_is_nth(cpu, FAULT_FOREIGN_NMI)) {
        cpu->in_foreign_nmi = true;
        machine->guest->nmi(cpu->index);
    }
    /* A reset takes a while to arrive, and the processor must not get further meanwhile. */
    if (number && (number == fault[FAULT_HANG] || number == fault[FAULT_RESET]))
        cpu_stop(cpu);
    if (number && number == fault[FAULT_RESET])
        machine->guest->reset();
}
