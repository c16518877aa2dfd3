#include "runner/lib/bins.h"

static unsigned bin_of(int64_t value)
{
    unsigned octave = 0;
    for (value = MAX(value, 0); value >= 2L * BINS_IN_AN_OCTAVE; value /= 2)
        octave++;
    return MIN(octave * BINS_IN_AN_OCTAVE + (unsigned)value, BINS - 1U);
}

void bins_add(Bins *bins, int64_t value)
{
    unsigned bin = bin_of(value);
    bins->greatest[bin] = bins->counts[bin]++ ? MAX(bins->greatest[bin], value) : value;
    range_add(&bins->range, value);
}

void bins_print(const Bins *bins, int64_t offset, Line *line, const char *key)
{
    if (!bins->range.any)
        return;
    line_add(line, " %s=%ld", key, offset + bins->range.least);
    for (unsigned bin = 0; bin < BINS; bin++) {
        uint64_t count = bins->counts[bin] - (bin == bin_of(bins->range.least));
        if (count)
            line_add(line, count > 1 ? ",%ld*%lu" : ",%ld", offset + bins->greatest[bin], count);
    }
}
