/* What the injected faults do to one counter, whichever back end it is in. */
#pragma once

#include "model/state/cpu.h"

/* Call when software writes the counter. `too_wide` says that the value had bits above its width. */
void counter_faults_load(struct counter_faults *faults, const struct cpu *cpu, const struct input *input,
                         bool too_wide);

/* What the counter adds in place of `increments`. */
uint64_t counter_faults_count(struct counter_faults *faults, struct cpu *cpu, const struct input *input,
                              bool general, uint64_t increments);

/* The most increments that counter_faults_count() cannot turn into more than `room`. */
uint64_t counter_faults_room(const struct cpu *cpu, uint64_t room);

/* Call after any write. What the counter adds because the write has stopped it. */
uint64_t counter_faults_stop(struct counter_faults *faults, const struct cpu *cpu, const struct input *input,
                             bool general, bool samples);

/* Whether an accepted write to the PMU is dropped. */
bool counter_faults_lose_write(const struct cpu *cpu, uint32_t msr, uint64_t value);

/* An overflow after `period` events is due to interrupt `cpu`. Returns whether it does. */
bool counter_faults_interrupt(struct cpu *cpu, uint64_t period);
