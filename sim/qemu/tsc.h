/*
 * The time-stamp counter: one for all processors, and monotonic across changes of its source.
 *
 * It advances by ticks from any PMU access until one to two million instructions pass with no counter
 * enabled and no PMU access. Otherwise it follows the host's. So it agrees with reference cycles.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* From now on the TSC advances with *ticks or, if that is NULL, with the host's TSC. */
void tsc_follow(const uint64_t *ticks);

uint64_t tsc_read(void);

/* While every processor is halted there are no ticks, so the host's time is added. */
void tsc_idle(bool idle);
