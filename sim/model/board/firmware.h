/* The counters that the boot firmware keeps for itself, under the fault firmware-counters. */
#pragma once

#include "model/state/cpu.h"

void firmware_start_counters(struct cpu *cpu);

/* Call around a write to `msr`. Reports the first disturbance since reset on stderr. */
void firmware_check_counters(const struct cpu *cpu, uint32_t msr);
