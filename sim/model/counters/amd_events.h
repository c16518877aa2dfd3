/*
 * AMD's events, by the tables in Linux's tools/perf/pmu-events.
 *
 * Assumed: event 2B counts an SMI on each thread, in the ring that it interrupts. CPUID is the only
 * microcoded instruction, and has one op. The op cache is asked once for each taken branch, and always hits.
 * On Zen 5, a mask of FLOPs that names a format and no arithmetic, as some in the table do, counts nothing.
 */
#pragma once

#include "model/state/cpu.h"

#define AMD_SELECT_EVENT (BITS(7, 0) | BITS(35, 32))
#define AMD_SELECT_UMASK BITS(15, 8)
#define AMD_SELECT_CODE  (AMD_SELECT_EVENT | AMD_SELECT_UMASK)

/* Sets `source` to what an event select counts. False if the event is not modelled. */
bool amd_event(const struct cpu *cpu, uint64_t select, struct source *source);

/* Whether it is the Merge event, by which an odd counter widens the one before it. */
bool amd_is_merge(const struct cpu *cpu, uint64_t select);

bool amd_joins_nops(const struct profile *profile);

/*
 * Whether no definition is known for the event of the counter that has this input; `code` then names it. Sets
 * `source` if its definition takes signals that only the fault `all-events` gives.
 */
bool amd_is_unknown(const struct cpu *cpu, const struct input *input, struct source *source, uint64_t *code);
