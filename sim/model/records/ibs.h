/* AMD's instruction-based sampling of ops, of which an instruction or a fused pair has one. It raises no
 * interrupt. */
#pragma once

#include "model/state/cpu.h"

/* Leaf 0x8000001B: both kinds of sampling, a count of ops that can be written, and a flag for a bad RIP. */
#define IBS_CAPABILITIES (BITS(4, 0) | BIT(7))

bool ibs_claims(uint32_t msr);
/* As in msr.h. */
bool ibs_read(const struct cpu *cpu, uint32_t msr, uint64_t *value);
bool ibs_accepts(const struct cpu *cpu, uint32_t msr);
void ibs_write(struct cpu *cpu, uint32_t msr, uint64_t value);

bool ibs_is_on(const struct cpu *cpu);
/* As a PMU's `limit` and `count`, for the processor that runs. */
void ibs_limit(const struct cpu *cpu, struct activity *room);
/* Returns whether it took a sample. */
bool ibs_count(struct cpu *cpu, const struct span *span);
