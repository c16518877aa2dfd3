#include "model/flaws/intel_errata.h"

#include "model/chip/msr.h"
#include "model/chip/state.h"

enum { FIXED_INSTRUCTIONS = INTEL_FIRST_FIXED_BIT, HSD143_MOST = 32, LEAST_SAFE_PERIOD = 32 };

static bool primes(uint8_t code)
{
    return code == 0xb1 || code == 0xb5 || code == 0xd2;
}

void intel_errata_event_changed(struct cpu *cpu, struct intel_counter *counter)
{
    uint8_t code = counter->select;

    counter->stale = STALE_NOT;
    if (!code || primes(code))
        return;
    if (!counter->primed && errata_strikes(&cpu->errata, ERRATUM_AAJ91))
        counter->stale = noise_draw(cpu->machine, 2) ? STALE_SILENT : STALE_CYCLES;
    counter->primed = false;
}

void intel_errata_connected(const struct cpu *cpu, struct intel_counter *counter)
{
    struct tap *tap = &counter->tap;

    counter->primed |= primes(counter->event->code);
    if (counter->stale)
        tap->source = (struct source){.clock = counter->stale == STALE_CYCLES ? CLOCK_CORE : CLOCK_NONE};
    if (tap->invert && tap->rings[cpu->thread] && errata_has(&cpu->errata, ERRATUM_HSD73))
        tap->rings[cpu->thread] = RING_OS | RING_USER;
}

void intel_errata_loaded(struct cpu *cpu, const struct intel_counter *counter)
{
    if (cpu->pmi.in_handler && counter->interrupts && counter->period < LEAST_SAFE_PERIOD &&
        errata_strikes(&cpu->errata, ERRATUM_IRQ_LOOP)) {
        cpu->intel.status |= BIT(counter->bit);
        pmi_echo(cpu);
    }
}

void intel_errata_overflowed(struct cpu *cpu, const struct intel_counter *counter)
{
    if (counter->bit == FIXED_INSTRUCTIONS && cpu->sibling && !counter->any_thread &&
        cpu->debugctl & DEBUGCTL_FREEZE_ON_PMI && errata_strikes(&cpu->errata, ERRATUM_AAJ125))
        pmi_echo(cpu);
}

uint64_t intel_errata_start(struct cpu *cpu, const struct intel_counter *counter)
{
    if (counter->bit != FIXED_INSTRUCTIONS || !cpu->sibling || !errata_strikes(&cpu->errata, ERRATUM_HSD143))
        return 0;
    return 1 + noise_draw(cpu->machine, HSD143_MOST);
}
