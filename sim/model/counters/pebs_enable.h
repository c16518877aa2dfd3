/* The registers that turn a counter's PEBS on and off. */
#pragma once

#include "model/state/cpu.h"

/* A write to PEBS_ENABLE. */
void pebs_set_enable(struct cpu *cpu, uint64_t value);
/* A write to the counter's CFG_C, whose bit 63 takes the place of that. */
void pebs_set_control(struct cpu *cpu, struct intel_counter *counter, uint64_t value);
