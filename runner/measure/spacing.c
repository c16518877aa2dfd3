#include "runner/measure/spacing.h"

#define QUARTERS 4
/* A longer gap changes the number of lost records, which tells outcomes apart by itself. */
#define MOST_OVERSHOOT (2L * QUARTERS)
/* Time passes in a stall, such as a cache miss, so two of its records can be one instruction apart. */
#define RECORDS_PER_STALL 16

SpacingLimits spacing_of_events(int64_t period, int64_t excess)
{
    excess = MAX(excess, 0);
    return (SpacingLimits){
        .usual = period + excess,
        .too_close = (period + 1) / 2,
        .too_far = period + period / 2 + 2 * excess,
    };
}

SpacingLimits spacing_of_time(int64_t usual)
{
    return (SpacingLimits){.usual = MAX(usual, 1), .too_close = usual / 8};
}

static bool is_too_far(const SpacingLimits *limits, int64_t gap)
{
    return limits->too_far && gap > limits->too_far;
}

/* What joining a bin to the next would blur: their span, for its distance from zero. None spans a limit. */
static int64_t blur(const GapBin *bin, const SpacingLimits *limits)
{
    int64_t least = bin[0].least, most = bin[1].most;
    if ((least < limits->too_close) != (most < limits->too_close) ||
        is_too_far(limits, least) != is_too_far(limits, most))
        return INT64_MAX;
    return (most - least) * 1024 / MAX(most, limits->usual);
}

static void join_with_next(GapHistogram *histogram, unsigned index)
{
    GapBin *bins = histogram->bins;
    bins[index].most = MAX(bins[index].most, bins[index + 1].most);
    bins[index].count += bins[index + 1].count;
    histogram->length--;
    for (unsigned i = index + 1; i < histogram->length; i++)
        bins[i] = bins[i + 1];
}

static void add_bin(GapHistogram *histogram, GapBin bin, const SpacingLimits *limits)
{
    GapBin *bins = histogram->bins;
    unsigned at = histogram->length++;
    for (; at && bins[at - 1].least > bin.least; at--)
        bins[at] = bins[at - 1];
    bins[at] = bin;
    for (unsigned i = 0; i + 1 < histogram->length;) {
        if (bins[i].most >= bins[i + 1].least)
            join_with_next(histogram, i);
        else
            i++;
    }
    if (histogram->length <= GAP_BINS)
        return;
    unsigned best = 0;
    for (unsigned i = 1; i + 1 < histogram->length; i++)
        if (blur(&bins[i], limits) < blur(&bins[best], limits))
            best = i;
    join_with_next(histogram, best);
}

static void add_gap(Spacing *spacing, int64_t gap, bool between)
{
    const SpacingLimits *limits = &spacing->limits;
    if (between)
        add_bin(&spacing->gaps.between, (GapBin){gap, gap, 1}, limits);
    else if (gap > limits->usual)
        add_bin(&spacing->gaps.open, (GapBin){gap, gap, 1}, limits);
    spacing->surplus += between && gap < limits->too_close;
    if (is_too_far(limits, gap))
        spacing->lost += MAX((gap - limits->usual / 2) / limits->usual, 1);
}

void spacing_add(Spacing *spacing, int64_t position, bool ambiguous)
{
    add_gap(spacing, position - spacing->last, spacing->last_is_certain && !ambiguous);
    spacing->last = position;
    spacing->last_is_certain = !ambiguous;
}

void spacing_allow_stalls(Spacing *spacing, int64_t records)
{
    if (!spacing->limits.too_far && spacing->surplus <= MAX(records / RECORDS_PER_STALL, 1))
        spacing->surplus = 0;
}

void spacing_end(Spacing *spacing, int64_t position)
{
    add_gap(spacing, position - spacing->last, false);
}

int64_t spacing_shortfall(const Spacing *spacing)
{
    const GapHistogram *between = &spacing->gaps.between;
    int64_t usual = spacing->limits.usual, shortest = between->length ? between->bins[0].least : usual;
    return MIN(MAX(usual - shortest, 0) * QUARTERS / usual, QUARTERS);
}

static int64_t longest(const GapHistogram *histogram)
{
    return histogram->length ? histogram->bins[histogram->length - 1].most : 0;
}

int64_t spacing_overshoot(const Spacing *spacing)
{
    int64_t usual = spacing->limits.usual;
    int64_t most = MAX(longest(&spacing->gaps.between), longest(&spacing->gaps.open));
    return MIN(MAX(most - usual, 0) * QUARTERS / usual, MOST_OVERSHOOT);
}

void gaps_pool(Gaps *pool, const Spacing *spacing)
{
    for (unsigned i = 0; i < spacing->gaps.between.length; i++)
        add_bin(&pool->between, spacing->gaps.between.bins[i], &spacing->limits);
    for (unsigned i = 0; i < spacing->gaps.open.length; i++)
        add_bin(&pool->open, spacing->gaps.open.bins[i], &spacing->limits);
}

static void print_histogram(const GapHistogram *histogram, Line *line)
{
    for (unsigned i = 0; i < histogram->length; i++) {
        const GapBin *bin = &histogram->bins[i];
        line_add(line, i ? ",%ld" : "%ld", bin->least);
        if (bin->most > bin->least)
            line_add(line, "..%ld", bin->most);
        if (bin->count > 1)
            line_add(line, "*%lu", bin->count);
    }
}

void gaps_print(const Gaps *gaps, Line *line)
{
    print_histogram(&gaps->between, line);
    if (gaps->open.length)
        line_add(line, ":");
    print_histogram(&gaps->open, line);
}

int64_t median(int64_t *values, unsigned count)
{
    for (unsigned i = 1; i < count; i++) {
        for (unsigned j = i; j && values[j] < values[j - 1]; j--) {
            int64_t lower = values[j];
            values[j] = values[j - 1];
            values[j - 1] = lower;
        }
    }
    return values[count / 2];
}
