/*
 * The PEBS assist: record formats 0 to 3 (SDM 18.4.4, 18.8.1.1, 18.11.2, 18.13.1).
 *
 * Assumed: every retirement event can write records, and no clock event can. A record holds the state after
 * its instruction, and a retire latency of 1. From Sandy Bridge on, C0/00 has a shadow of 3 ticks in which
 * events cannot write the record, so records pile up on a divide. Where Intel's data and Linux allow C0/00
 * no PEBS on PMC0, it counts as if PEBS were off.
 */
#pragma once

#include "model/state/cpu.h"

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
