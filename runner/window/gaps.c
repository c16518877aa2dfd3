#include "runner/window/gaps.h"

#include "runner/cpu/tsc.h"

/* In microseconds. An SMI is taken to last longer than two of these. */
#define GAP_TIME 20
/* Beyond this, a change of clock frequency by a quarter is as large as a gap. */
#define LONG_TIME (4ULL * GAP_TIME)
/* Beyond this, a periodic SMI may strike every run alike. */
#define LONGEST_TIME (5 * MILLISECOND)

/* With an SMI in every second window at random, all of the wary runs are struck once in a million. */
#define BASELINE_RUNS      2
#define WARY_BASELINE_RUNS 20

static uint64_t margin(const Timing *timing, GapLimit limit, unsigned interrupts)
{
    uint64_t share = timing->quickest * limit.percent / 100;
    return (timing->splittable ? MIN(share, tsc_ticks(GAP_TIME)) : share) +
           tsc_ticks(GAP_TIME + (uint64_t)limit.handler_us * interrupts);
}

bool timing_is_slow(const Timing *timing, GapLimit limit, uint64_t duration, unsigned interrupts)
{
    return timing->runs && duration > timing->quickest + margin(timing, limit, interrupts);
}

Pace timing_add(Timing *timing, GapLimit limit, uint64_t duration, unsigned interrupts)
{
    unsigned runs = 1 + limit.spare_runs;
    uint64_t before = timing->runs ? timing->quickest : duration;
    timing->runs += runs;
    timing->quickest = MIN(before, duration);
    if (timing_is_slow(timing, limit, duration, interrupts)) {
        timing->slow += runs;
        return TIMING_SLOW;
    }
    bool quick = timing_is_slow(timing, limit, before, interrupts);
    timing->widest_margin = MAX(quick ? 0 : timing->widest_margin, margin(timing, limit, interrupts));
    if (quick) { /* the baseline starts anew, since every run before it was slow */
        timing->runs = runs;
        timing->slow = 0;
    }
    return quick ? TIMING_QUICK : TIMING_USUAL;
}

static bool is_long(const Timing *timing)
{
    return timing->splittable && timing->quickest > tsc_ticks(LONG_TIME);
}

/* SMIs that are rare in short windows can be frequent in long ones. */
bool timing_has_baseline(const Timing *timing, bool wary)
{
    return timing->runs >=
           ((wary && !timing->is_backup) || is_long(timing) ? WARY_BASELINE_RUNS : BASELINE_RUNS);
}

bool timing_is_erratic(const Timing *timing)
{
    return timing->runs >= WARY_BASELINE_RUNS && !timing->is_backup && 4 * timing->slow > 3 * timing->runs;
}

/* Where over a third of the runs are slow, the clock is unsteady or even the quickest may hold an SMI. */
bool timing_needs_splitting(const Timing *timing)
{
    return is_long(timing) && (timing->quickest > tsc_ticks(LONGEST_TIME) ||
                               (timing->runs >= WARY_BASELINE_RUNS && 3 * timing->slow > timing->runs));
}

uint64_t timing_blind_spot(const Timing *timing)
{
    return timing->widest_margin > 2 * tsc_ticks(GAP_TIME) ? tsc_nanoseconds(timing->widest_margin) / 1000
                                                           : 0;
}
