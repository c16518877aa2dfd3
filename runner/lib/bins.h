/* A histogram of any number of values in fixed room. Its bins are an eighth of an octave wide. */
#pragma once

#include "runner/lib/tally.h"

#define BINS_IN_AN_OCTAVE 8
#define BINS              (30 * BINS_IN_AN_OCTAVE)

typedef struct {
    uint64_t counts[BINS];
    int64_t greatest[BINS];
    Range range;
} Bins;

void bins_add(Bins *bins, int64_t value);

/* Prints as a tally does, each value plus `offset`. The least stands alone, and each bin as its greatest. */
void bins_print(const Bins *bins, int64_t offset, Line *line, const char *key);
