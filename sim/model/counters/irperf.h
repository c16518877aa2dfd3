/*
 * AMD's fixed counter of retired instructions, and HWCR, which enables it (Linux's msr-index.h).
 *
 * Assumed: it moves only while the simulator counts, which takes some other counter to be on.
 */
#pragma once

#include "model/state/cpu.h"

bool irperf_claims(const struct cpu *cpu, uint32_t msr);
uint64_t irperf_read(const struct cpu *cpu, uint32_t msr);
void irperf_write(struct cpu *cpu, uint32_t msr, uint64_t value);
/* `span` is what the processor did, and `seen` what its counters see of that. */
void irperf_count(struct cpu *cpu, const struct span *span, const struct activity *seen);
