/* An event that the simulator lacks must never pass for a count of zero. */
#pragma once

#include "model/state/cpu.h"

/*
 * Whether such an event may be enabled. If so, it is named on stderr, once. With `unmodelled=stop` it is
 * named and the process ends. `event` is its register's value. With the fault `all-events` it is allowed in
 * silence, as it then counts something.
 */
bool unmodelled_is_allowed(const struct cpu *cpu, unsigned counter, uint64_t event);

/* With that fault, gives a counter's open input a source if its event is not modelled. */
void unmodelled_connect(const struct cpu *cpu, struct input *input);
