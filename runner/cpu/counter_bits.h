/* Which parts of which MSRs belong to a counter, at any of their addresses. Needs no hardware. */
#pragma once

#include "runner/cpu/pmu.h"

/* The bits of the MSR that hold or control one of these counters, a bitmap. All 64 if the MSR is its own. */
uint64_t counter_bits(const Pmu *pmu, uint64_t counters, uint32_t msr);

/* Whether the MSR is a status, or a command on one, in which a written 0 changes nothing. */
bool counter_is_status(const Pmu *pmu, uint32_t msr);
