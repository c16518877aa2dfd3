/* The PEBS assist: record formats 0 to 3 (SDM 18.4.4, 18.8.1.1, 18.11.2, 18.13.1). */
#pragma once

#include "model/counters/intel.h"
#include "model/records/pebs_record.h"

/* NULL if the event has none. */
const struct pebs_rule *pebs_rule_of(const struct core_type *type, const struct intel_event *event);

/* Whether the fault `pebs-only` silences the counter, as its event needs PEBS and has none. */
bool pebs_is_missing(const struct cpu *cpu, const struct intel_counter *counter);

/* Whether the counter's overflow arms PEBS. */
bool pebs_is_on(const struct cpu *cpu, const struct intel_counter *counter);

/* The ticks after its overflow in which no event can write the record. */
unsigned pebs_shadow(const struct cpu *cpu, const struct intel_counter *counter);

/* Writes the record of an armed counter and reloads it. Returns whether the buffer's threshold PMI is due. */
bool pebs_assist(struct cpu *cpu, struct intel_counter *counter, uint64_t eventing_ip);

/* Whether the overflowing event itself writes the record (PDist). */
bool pebs_is_prompt(const struct cpu *cpu, const struct intel_counter *counter);
