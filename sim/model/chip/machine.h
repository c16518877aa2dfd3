/*
 * The simulated machine, as whatever runs the code sees it: how it starts, and how it runs.
 *
 * Assumed: a reset of the machine resets the whole model, microcode included.
 */
#pragma once

#include "model/state/cpu.h"

/* With SMT on, processors 2n and 2n + 1 are siblings. All start inactive. */
void machine_init(struct machine *machine, const struct config *config, const struct guest *guest,
                  unsigned count);
void machine_reset(struct machine *machine);

/* Call when a processor may just have been started by a SIPI. */
void machine_start(struct cpu *cpu);
