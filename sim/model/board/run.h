/* Runs code a span at a time. */
#pragma once

#include "model/state/cpu.h"

/*
 * How much of each signal `runner` may produce with no interrupt and no record. A span must stay within
 * that, or be one instruction or one fused pair; then the guest's registers must be those after it.
 */
struct activity machine_room(const struct machine *machine, const struct cpu *runner);

void machine_retire(struct machine *machine, const struct span *span);

/* Whether a counter is enabled or an interrupt is on its way. */
bool machine_is_busy(const struct machine *machine);
