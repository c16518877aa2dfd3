/*
 * Architectural PEBS: its registers, records and buffer, by Linux's arch/x86/events/intel and msr-index.h.
 *
 * Assumed: the reload value is extended with ones. A record never crosses a page, but follows a null record
 * that fills it. One that the buffer has no room for is lost.
 */
#pragma once

#include "model/state/cpu.h"

enum { PEBS_BASE = 0x3f4, PEBS_INDEX = 0x3f5 };

#define PEBS_CONTROL_ENABLE   BIT(63)
#define STATUS_PEBS_THRESHOLD BIT(54)

/* The groups that a counter's CFG_C may ask for. CPUID gives their upper half. */
uint64_t arch_pebs_groups(const struct cpu *cpu);
/* For PEBS_BASE, PEBS_INDEX, and else a counter's CFG_C. */
bool arch_pebs_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value);
uint64_t arch_pebs_reload(const struct intel_counter *counter);

/* Writes the counter's record. Returns whether it did. */
bool arch_pebs_write(struct cpu *cpu, const struct intel_counter *counter, uint64_t eventing_ip);
bool arch_pebs_is_at_threshold(const struct cpu *cpu);
