/* The Pentium 4's PMU: one set of counters, CCCRs and ESCRs a core, shared by its threads (SDM 18.15). */
#pragma once

#include "model/state/cpu.h"

extern const struct pmu_ops netburst_ops;

/* Whether the counter has an event selected, and the last write went to another register. */
bool netburst_is_first_write(const struct cpu *core, unsigned number);
