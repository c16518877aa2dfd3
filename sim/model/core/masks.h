/*
 * What real chips do with each bit of an MSR. They differ from the manuals, whose reserved bits all raise
 * #GP.
 *
 * Assumed: a core that nobody has probed behaves as its manual says, and its event filters take the bits that
 * Linux or Intel's event lists use.
 */
#pragma once

#include "model/state/cpu.h"

extern const struct msr_mask prescott_masks[], penryn_masks[], nehalem_masks[], sandybridge_masks[],
    haswell_masks[], broadwell_masks[], skylake_masks[], icelake_masks[], golden_cove_masks[],
    lion_cove_masks[], gracemont_masks[], crestmont_masks[], k10_masks[], zen2_masks[];

/* Whether a write raises no #GP. `defined` has the manual's bits, which stand unless the core has a mask. */
bool masks_allow(const struct cpu *cpu, uint32_t msr, uint64_t value, uint64_t defined);

/* What is left of a value without the bits that are ignored. */
uint64_t masks_kept(const struct cpu *cpu, uint32_t msr, uint64_t value);

/* Whether the MSR is one of the filters of Intel's events, such as OFFCORE_RSP_0, on any core. */
bool masks_is_filter(uint32_t msr);

/* Where an inert register's value is; NULL if this core has no such register. */
uint64_t *masks_inert(const struct cpu *cpu, uint32_t msr);
