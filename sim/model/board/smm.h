/* System-management interrupts, as the counters see them. The guest's own state does not change. */
#pragma once

#include "model/state/cpu.h"

void smm_init(struct machine *machine);
void smm_window_opened(struct cpu *cpu);

/* Narrows `room` to what `runner` may do before the next SMI. */
void smm_limit(const struct cpu *runner, struct activity *room);
/* Call after the counters have heard of a span. Takes any SMI that is due. */
void smm_advance(struct cpu *runner, const struct activity *done);
