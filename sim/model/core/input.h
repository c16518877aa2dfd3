/* What a counter's input gives for a span. The back ends share this arithmetic. */
#pragma once

#include "model/state/cpu.h"

/* Whether any ring of any thread is heard. */
bool input_is_open(const struct input *input);

/* Whether it hears the thread as that runs now. */
bool input_hears(const struct input *input, const struct cpu *cpu);

/* Whether it is open, to instructions, branches, loads or stores. */
bool input_counts_work(const struct input *input);

bool input_counts_instructions(const struct input *input);

/* Whether its comparator passes every cycle, so that it counts ticks. */
bool input_counts_every_tick(const struct input *input);

/* The increments that `span` gives a counter on the core of `owner`. */
uint64_t input_count(struct input *input, const struct cpu *owner, const struct span *span);

/* Narrows `room` to what `runner` may do in one span without giving over `increments` increments. */
void input_limit(const struct input *input, const struct cpu *owner, const struct cpu *runner,
                 uint64_t increments, struct activity *room);
