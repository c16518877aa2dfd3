/* The data address for a sample. */
#pragma once

#include "model/state/cpu.h"

/*
 * Of the instruction at `ip`, which has just run. It is 0 unless that is a MOV whose operand is a base
 * register and a displacement, and the base is still what it was.
 */
uint64_t address_of_operand(const struct cpu *cpu, uint64_t ip);
