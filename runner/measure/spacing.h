/* The spacings of PEBS records, kept in a fixed space for the host to judge (docs/formats.md). Needs no
 * hardware.
 */
#pragma once

#include "runner/lib/tally.h"

#define GAP_BINS 8

/*
 * The runner's own reading of a spacing, for the screen and to sort tries into outcomes. The host reads the
 * spacings again by its own limits.
 */
typedef struct {
    int64_t usual, too_close, too_far; /* `too_far` is 0 if no record is ever called lost */
} SpacingLimits;

/* For an event that the kernel declares: records come `period + excess` events apart. */
SpacingLimits spacing_of_events(int64_t period, int64_t excess);
/* For one that follows time: they come about `usual` instructions apart. */
SpacingLimits spacing_of_time(int64_t usual);

typedef struct {
    int64_t least, most;
    uint64_t count;
} GapBin;

/* In rising order. Each length has its own bin until there are too many; then the nearest bins are joined. */
typedef struct {
    unsigned length;
    GapBin bins[GAP_BINS + 1];
} GapHistogram;

typedef struct {
    GapHistogram between; /* two records of the measured counter */
    /* Those that can show a loss but no surplus: at the kernel's ends, or beside an ambiguous record. */
    GapHistogram open;
} Gaps;

/* One window's records. Start with the limits and zeros. */
typedef struct {
    SpacingLimits limits;
    int64_t last;
    bool last_is_certain;
    int64_t surplus, lost;
    Gaps gaps;
} Spacing;

/* An `ambiguous` record may be another counter's. */
void spacing_add(Spacing *spacing, int64_t position, bool ambiguous);
/* After the last record, of `records`: takes back the surplus that a few stalls would explain. */
void spacing_allow_stalls(Spacing *spacing, int64_t records);
void spacing_end(Spacing *spacing, int64_t position);

/* By how many whole quarters of the usual spacing the shortest fell below it, and the longest passed it. */
int64_t spacing_shortfall(const Spacing *spacing);
int64_t spacing_overshoot(const Spacing *spacing);

/* Adds a window's gaps to those of earlier windows. */
void gaps_pool(Gaps *pool, const Spacing *spacing);
/* Prints `BETWEEN` or `BETWEEN:OPEN`. */
void gaps_print(const Gaps *gaps, Line *line);

/* Sorts `values`. */
int64_t median(int64_t *values, unsigned count);
