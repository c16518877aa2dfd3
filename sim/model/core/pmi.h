/* The way from an overflow to its interrupt. */
#pragma once

#include "model/state/cpu.h"

void pmi_raise(struct cpu *cpu);
/* Asks for one more, after any that is on its way. */
void pmi_echo(struct cpu *cpu);

/* Before and after the counters hear of a span. The second is for every processor. */
void pmi_advance(struct cpu *runner, const struct activity *done);
void pmi_deliver_if_due(struct cpu *cpu);
void pmi_limit(const struct cpu *runner, struct activity *room);
