/*
 * Windows, in which a core counts instructions, branches, loads or stores.
 *
 * A window opens with a WRMSR that starts such a counter on a core that had none running. A handler that
 * stops and restarts the counters opens none. Windows are numbered over all cores and across resets.
 */
#pragma once

#include "model/state/cpu.h"

/* On either thread of the processor's core. */
bool window_is_open(const struct cpu *cpu);

/* Whether a fault that strikes every Nth window is injected, and strikes the latest. */
bool window_is_nth(const struct cpu *cpu, enum fault fault);
