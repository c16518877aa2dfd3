#include "model/core/pmi.h"

#include "model/core/apic.h"
#include "model/core/erratum.h"
#include "model/core/noise.h"
#include "model/core/window.h"
#include <inttypes.h>
#include <stdio.h>

/* An echo is forgotten if LVTPC stays masked for so many ticks. Until then it is looked at so often. */
enum { ECHO_TICKS = 20000, ECHO_INSTRUCTIONS = 100 };

void pmi_raise(struct cpu *cpu)
{
    if (cpu->pmi.pending)
        return;
    cpu->pmi.pending = true;
    cpu->pmi.skid_left = cpu->config->fault[FAULT_SKID] + noise_skid(cpu);
}

void pmi_echo(struct cpu *cpu)
{
    cpu->pmi.echo = true;
    cpu->pmi.echo_until = cpu->machine->clock + ECHO_TICKS;
}

static void trace(struct pmi *pmi, const struct activity *done)
{
    pmi->handler_instructions += done->of[SIGNAL_INSTRUCTIONS];
    if (!done->of[SIGNAL_IRETS])
        return;
    (void)fprintf(stderr, "pmusim: handler: %" PRIu64 " instructions\n", pmi->handler_instructions);
    pmi->traced = false;
    pmi->handler_instructions = 0;
}

/* Skid is time: a guest that waits for a late interrupt in a PAUSE loop must get it. */
void pmi_advance(struct cpu *runner, const struct activity *done)
{
    uint64_t progress = done->of[SIGNAL_INSTRUCTIONS] + done->of[SIGNAL_PAUSES] * (PAUSE_TICKS - 1);
    runner->pmi.skid_left -= smaller(runner->pmi.skid_left, progress);
    if (runner->pmi.traced)
        trace(&runner->pmi, done);
}

static bool repeats(struct cpu *cpu)
{
    struct pmi *pmi = &cpu->pmi;

    pmi->level = pmi->level && cpu->type->pmu->has_overflow(cpu);
    pmi->echo = pmi->echo && cpu->machine->clock < pmi->echo_until;
    if (!(pmi->level || pmi->echo) || cpu->machine->guest->apic_read(cpu->index, APIC_LVTPC) & LVT_MASKED)
        return false;
    pmi->level = pmi->echo = false;
    return true;
}

static void send(const struct cpu *cpu)
{
    const struct guest *guest = cpu->machine->guest;
    const bool *injected = cpu->config->injected;

    if (injected[FAULT_IGNORED_LVT_MASK])
        guest->apic_write(cpu->index, APIC_LVTPC, guest->apic_read(cpu->index, APIC_LVTPC) & ~LVT_MASKED);
    guest->interrupt(cpu->index, !cpu_is_amd(cpu) && !injected[FAULT_NO_LVT_MASK]);
}

void pmi_deliver_if_due(struct cpu *cpu)
{
    struct pmi *pmi = &cpu->pmi;

    /* A halted thread retires nothing, so it has no skid. */
    if (pmi->pending ? pmi->skid_left && cpu->active : !repeats(cpu))
        return;
    if (pmi->pending) {
        pmi->pending = false;
        pmi->level = errata_strike((struct occasion){.cpu = cpu}, HOLDS_PMI, 1);
        pmi->echo_until = cpu->machine->clock + ECHO_TICKS;
    }
    pmi->in_handler |= window_is_open(cpu);
    pmi->traced = cpu->machine->config.traces;
    pmi->counts = cpu->machine->noise.on;
    send(cpu);
}

void pmi_limit(const struct cpu *runner, struct activity *room)
{
    if (runner->pmi.traced)
        activity_limit(room, SIGNAL_IRETS, 0);
    if (runner->pmi.echo)
        activity_limit(room, SIGNAL_INSTRUCTIONS, ECHO_INSTRUCTIONS);
    if (!runner->pmi.pending)
        return;
    activity_limit(room, SIGNAL_INSTRUCTIONS, runner->pmi.skid_left ? runner->pmi.skid_left - 1 : 0);
    activity_limit(room, SIGNAL_PAUSES, 0);
}
