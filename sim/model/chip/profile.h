/*
 * The simulated processors.
 *
 * Leaves 0xA and 0x23 follow InstLatx64's dumps, and so do the bus ratios from Skylake on. Assumed: all of
 * Arrow Lake-H's cores have the PEBS format that Linux prints for its first. A hybrid chip's kinds of core
 * share the processors evenly.
 */
#pragma once

#include "model/state/core_type.h"

/* Ends with a row that has no name. */
extern const struct profile profiles[];

unsigned profile_kinds(const struct profile *profile);

/* The kinds share a machine's cores evenly, the biggest first. */
const struct core_type *profile_core_type(const struct profile *profile, unsigned core, unsigned cores);
