/* An event that the simulator lacks must never pass for a count of zero. */
#pragma once

#include "model/bits.h"

struct cpu;

/*
 * Whether such an event may be enabled. If so, it is named on stderr, once. With `unmodelled=stop` it is
 * named and the process ends. `event` is its register's value.
 */
bool unmodelled_is_allowed(const struct cpu *cpu, unsigned counter, uint64_t event);
