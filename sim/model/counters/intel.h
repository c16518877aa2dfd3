/*
 * Intel's architectural PMU: intel_registers.c is what software sees, intel.c is the counting.
 *
 * Assumed: with EQ, a tick counts if it has exactly CMASK events, and with INV too if it has fewer but not
 * none. Skymont's fixed counters 4 and 5, for lost slots, stay at 0. Linux 6.1 enables the top-down metrics
 * on every P-core, which is taken to work on real chips.
 *
 * Fixed counter 2 gains the bus ratio at each tick of the bus clock. From Broadwell on, Intel's perfmon data
 * says under CPU_CLK_UNHALTED.REF_TSC that a reload may reach it late, so that it interrupts again without
 * having wrapped. Assumed: that follows 1 reload in 4.
 */
#pragma once

#include "model/state/cpu.h"

extern const struct pmu_ops intel_ops;

/* From intel_registers.c. */
void intel_reset(struct cpu *cpu);
bool intel_claims(uint32_t msr);
bool intel_read(const struct cpu *cpu, uint32_t msr, uint64_t *value);
bool intel_rdpmc(const struct cpu *cpu, uint32_t index, uint64_t *value);
bool intel_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value);
uint64_t intel_event_bits(const struct cpu *cpu, uint32_t msr);
void intel_store(struct cpu *cpu, uint32_t address, uint64_t value);
void intel_load_counter(const struct cpu *cpu, struct intel_counter *counter, uint64_t value);
/* Sets a counter's input from the control registers. */
void intel_connect(struct cpu *cpu, struct intel_counter *counter);
