/* Intel's events under the fault `all-events`. profile.h has the tables that always apply. */
#pragma once

#include "model/state/cpu.h"

extern const struct intel_event core2_events[], nehalem_events[], big_core_events[], icelake_events[],
    redwood_cove_events[], lion_cove_events[], small_core_events[], cougar_cove_events[], darkmont_events[];
extern const struct pebs_rule big_core_pebs_rules[], golden_cove_pebs_rules[];

/*
 * Whether no definition is known for the event of the counter that has this input; `code` then names it. Sets
 * `source` if its definition takes signals that only the fault `all-events` gives.
 */
bool intel_is_unknown(const struct cpu *cpu, const struct input *input, struct source *source,
                      uint64_t *code);
