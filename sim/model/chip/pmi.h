/* The way from an overflow to its interrupt. */
#pragma once

#include "model/counters/tap.h"

struct pmi {
    bool pending;
    uint64_t skid_left;
    bool in_handler; /* of one that came in an open window, until the handler opens that again */
    bool counts;     /* it adds an instruction to the handler's first span */
    bool level;      /* it comes again if LVTPC is unmasked before the overflow is cleared */
    bool echo;       /* another follows once LVTPC is unmasked */
    uint64_t echo_until;
    bool traced; /* until the handler's IRET */
    uint64_t handler_instructions;
};

void pmi_raise(struct cpu *cpu);
/* Asks for one more, after any that is on its way. */
void pmi_echo(struct cpu *cpu);

/* Before and after the counters hear of a span. The second is for every processor. */
void pmi_advance(struct cpu *runner, const struct activity *done);
void pmi_deliver_if_due(struct cpu *cpu);
void pmi_limit(const struct cpu *runner, struct activity *room);
