/*
 * Where the issue slots go, for the top-down method.
 *
 * Assumed: an instruction retires in one slot. A taken branch loses slots in the front end, a mispredicted
 * one to speculation, and the back end holds up the rest. No real core is so simple.
 */
#pragma once

#include "model/state/cpu.h"

/* clang-format off */
#define SLOTS_RETIRING        {.signals = BIT(SIGNAL_INSTRUCTIONS)}
#define SLOTS_FRONT_END       {.signals = TAKEN_BRANCHES}
#define SLOTS_BACK_END(width) {.signals = BIT(SIGNAL_INSTRUCTIONS) | TAKEN_BRANCHES, .slots = (width)}
/* clang-format on */

/* Adds to the thread's shares of fixed counter 3. */
void slots_note(struct cpu *cpu, const struct activity *activity);

/* The value of PERF_METRICS after so many ticks. */
uint64_t slots_metrics(const struct cpu *cpu, uint64_t ticks);
