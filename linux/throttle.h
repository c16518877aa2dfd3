/* The arithmetic of Linux's limits on sampling (kernel/events/core.c). Needs no PMU. */
#pragma once

#include "runner/lib/base.h"

typedef struct {
    uint64_t rate;    /* kernel.perf_event_max_sample_rate */
    uint64_t percent; /* kernel.perf_cpu_time_max_percent */
    uint64_t hz;      /* timer ticks in a second */
} Throttle;

/* The interrupts that a new event can take and still be running, however fast they come. */
uint64_t throttle_most_interrupts(Throttle throttle);
/* The least rate that allows so many. */
uint64_t throttle_rate_for_interrupts(Throttle throttle, uint64_t interrupts);

/* The handler's average time above which Linux lowers the rate. UINT64_MAX if it never does. */
uint64_t throttle_allowed_ns(Throttle throttle);
/* A rate that allows twice that time. */
uint64_t throttle_rate_for_ns(Throttle throttle, uint64_t nanoseconds);

/* The most turns, up to `turns`, in which no more than `samples` are due. The window adds `overhead` events.
 */
uint64_t throttle_fit_turns(uint64_t turns, uint64_t per_turn, uint64_t overhead, uint64_t period,
                            uint64_t samples);
