#include "model/counters/unmodelled.h"

#include "model/counters/amd_events.h"
#include "model/counters/intel_events.h"
#include "model/counters/invented.h"
#include "model/counters/netburst_events.h"
#include "model/state/faults.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool unmodelled_is_allowed(const struct cpu *cpu, unsigned counter, uint64_t event)
{
    static uint64_t named[64];
    static size_t count;

    if (cpu->machine->config.injected[FAULT_ALL_EVENTS])
        return true;
    if (cpu->machine->config.unmodelled == UNMODELLED_FAULTS)
        return false;
    if (cpu->machine->config.unmodelled == UNMODELLED_STOPS) {
        (void)fprintf(stderr,
                      "pmusim: event %#" PRIx64 " on counter %u is not modelled, so the simulator stops; "
                      "docs/simulator.md lists its events\n",
                      event, counter);
        _Exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < smaller(count, LENGTH(named)); i++)
        if (named[i] == event)
            return true;
    named[count++ % LENGTH(named)] = event;
    (void)fprintf(stderr,
                  "pmusim: warning: event %#" PRIx64
                  " on counter %u is not modelled; its count of 0 means nothing\n",
                  event, counter);
    return true;
}

void unmodelled_connect(const struct cpu *cpu, struct input *input)
{
    const struct config *config = &cpu->machine->config;
    uint64_t code = 0;

    if (!config->injected[FAULT_ALL_EVENTS])
        return;
    bool is_unknown = cpu_is_amd(cpu)      ? amd_is_unknown(cpu, input, &input->source, &code)
                      : cpu->type->version ? intel_is_unknown(cpu, input, &input->source, &code)
                                           : netburst_is_unknown(cpu, input, &code);
    /* A comparator is slow, and one with no input has no output. */
    if (!is_unknown && !input->source.signals && input->source.clock == CLOCK_NONE && !input->invert &&
        !cpu_is_amd(cpu))
        input->threshold = 0;
    if (!is_unknown)
        return;
    input->source = invented_source(config->fault[FAULT_ALL_EVENTS], code);
    /* Its code includes the comparator's fields, so what was drawn is the comparator's output. */
    input->threshold = 0;
}
