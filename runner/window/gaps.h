/*
 * Notices SMIs by duration: windows of one kind should all take about as long as the quickest. Needs no
 * hardware. Durations are in TSC ticks.
 */
#pragma once

#include "runner/lib/base.h"

/* How far a window's duration may pass the quickest of its kind before an SMI is suspected. */
typedef struct {
    unsigned percent;
    unsigned handler_us; /* more for each overflow interrupt */
    unsigned spare_runs; /* a count's duration is the least of one run and so many more */
} GapLimit;

/* The durations of one kind of window. */
typedef struct {
    bool splittable;   /* the measure can run it in pieces, so its margin need not grow with its length */
    bool is_backup;    /* a counter counts the SMIs too */
    bool is_relied_on; /* a try has been held against `quickest` */
    unsigned runs, slow;
    uint64_t quickest;
    uint64_t widest_margin;
} Timing;

typedef enum {
    TIMING_USUAL,
    TIMING_SLOW,
    TIMING_QUICK, /* so much so that all the earlier ones were slow */
} Pace;

Pace timing_add(Timing *timing, GapLimit limit, uint64_t duration, unsigned interrupts);
bool timing_is_slow(const Timing *timing, GapLimit limit, uint64_t duration, unsigned interrupts);

/* Whether the quickest run can be taken to hold no SMI. `wary` if they may be frequent. */
bool timing_has_baseline(const Timing *timing, bool wary);

/* Whether so few runs come near the quickest that it may only be the one with the shortest SMI. */
bool timing_is_erratic(const Timing *timing);

/* Whether the windows are too long to show an SMI, and have to be run in shorter pieces. */
bool timing_needs_splitting(const Timing *timing);

/* In microseconds: the longest gap that could have passed, or 0 if none as long as an SMI could. */
uint64_t timing_blind_spot(const Timing *timing);
