/* Errata of the architectural PMU's counters. Those of PEBS are in pebs.c. */
#pragma once

#include "model/counters/intel.h"

/* Each is called after what it names. */
void intel_errata_event_changed(struct cpu *cpu, struct intel_counter *counter);
void intel_errata_connected(const struct cpu *cpu, struct intel_counter *counter);
void intel_errata_loaded(struct cpu *cpu, const struct intel_counter *counter);
void intel_errata_overflowed(struct cpu *cpu, const struct intel_counter *counter);

/* What a counter gains when GLOBAL_CTRL starts it. */
uint64_t intel_errata_start(struct cpu *cpu, const struct intel_counter *counter);
