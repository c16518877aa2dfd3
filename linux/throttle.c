#include "linux/throttle.h"

#define PERCENT_OF_SECOND_NS 10000000

/* __perf_event_account_interrupt stops an event at its max_samples_per_tick-th interrupt in one tick. */
uint64_t throttle_most_interrupts(Throttle throttle)
{
    return (throttle.rate + throttle.hz - 1) / throttle.hz - 1;
}

uint64_t throttle_rate_for_interrupts(Throttle throttle, uint64_t interrupts)
{
    return (interrupts + 1) * throttle.hz;
}

/* As update_perf_cpu_limits. */
uint64_t throttle_allowed_ns(Throttle throttle)
{
    bool is_off = throttle.percent == 0 || throttle.percent == 100;
    return is_off ? UINT64_MAX : throttle.percent * PERCENT_OF_SECOND_NS / throttle.rate;
}

uint64_t throttle_rate_for_ns(Throttle throttle, uint64_t nanoseconds)
{
    return MAX(throttle.percent * PERCENT_OF_SECOND_NS / (2 * nanoseconds), 1U);
}

/* It ends half a period after the last sample, since each interrupt may add an event. */
uint64_t throttle_fit_turns(uint64_t turns, uint64_t per_turn, uint64_t overhead, uint64_t period,
                            uint64_t samples)
{
    if (!per_turn || (turns * per_turn + overhead) / period < samples)
        return turns;
    uint64_t events = samples * period + period / 2;
    return MIN(turns, (events - MIN(events, overhead)) / per_turn);
}
