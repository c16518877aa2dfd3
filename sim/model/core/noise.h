/* The ways in which a sound chip is untidy, drawn from the seeds of the faults `noise` and `seed`. */
#pragma once

#include "model/state/cpu.h"

void noise_init(struct machine *machine);
/* A number below `limit`, whether or not the noise is on. */
uint64_t noise_draw(struct machine *machine, uint64_t limit);
/* The same, but 0 with the noise off. */
uint64_t noise_below(struct machine *machine, uint64_t limit);
uint64_t noise_skid(const struct cpu *cpu);
bool noise_takes_outlier(struct machine *machine);
