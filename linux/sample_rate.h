/*
 * Keeps sampling within kernel.perf_event_max_sample_rate, and keeps Linux from lowering that for the whole
 * machine, as it does when its overflow handler is slow (kernel/events/core.c, perf_sample_event_took).
 */
#pragma once

#include "runner/window/window.h"

/* Reads the limits. Returns the rate. */
uint64_t sample_rate_start(void);

/* Whether a window can sample within the limits. The first that cannot has a note logged, with the remedy. */
bool sample_rate_allows(const Window *window);

/* Around each window that samples. False if it must not run. */
bool sample_rate_enter(void);
/* Reports a rate that Linux has lowered meanwhile. It is put back, or else no more windows may sample. */
void sample_rate_leave(void);
