#include "runner/lib/tally.h"

static bool same(const Tuple *a, const Tuple *b)
{
    return a->width == b->width && __builtin_memcmp(a->values, b->values, a->width * sizeof(int64_t)) == 0;
}

int tally_add(Tally *tally, const Tuple *tuple)
{
    unsigned row = 0;
    while (row < tally->rows && !same(&tally->tuples[row], tuple))
        row++;
    if (row == TALLY_ROWS)
        return -1;
    if (row == tally->rows) {
        tally->tuples[tally->rows++] = *tuple;
        tally->counts[row] = 0;
    }
    tally->counts[row]++;
    return (int)row;
}

unsigned tally_most_frequent(const Tally *tally)
{
    unsigned best = 0;
    for (unsigned row = 1; row < tally->rows; row++)
        if (tally->counts[row] > tally->counts[best])
            best = row;
    return best;
}

bool tally_equal(const Tally *a, const Tally *b)
{
    unsigned matched = 0;
    for (unsigned i = 0; i < a->rows; i++)
        for (unsigned j = 0; j < b->rows; j++)
            matched += a->counts[i] == b->counts[j] && same(&a->tuples[i], &b->tuples[j]);
    return matched == a->rows && matched == b->rows;
}

static void print_item(Line *line, const char *key, bool first, const int64_t *values, unsigned width,
                       uint64_t times)
{
    if (first)
        line_add(line, " %s=", key);
    else
        line_add(line, ",");
    for (unsigned i = 0; i < width; i++)
        line_add(line, i ? "/%ld" : "%ld", values[i]);
    if (times > 1)
        line_add(line, "*%lu", times);
}

void tally_print(const Tally *tally, Line *line, const char *key)
{
    for (unsigned row = 0; row < tally->rows; row++)
        print_item(line, key, row == 0, tally->tuples[row].values, tally->tuples[row].width,
                   tally->counts[row]);
}

void series_print(const int64_t *values, unsigned count, Line *line, const char *key)
{
    for (unsigned start = 0, end = 0; start < count; start = end) {
        while (end < count && values[end] == values[start])
            end++;
        print_item(line, key, start == 0, &values[start], 1, end - start);
    }
}

void range_add(Range *range, int64_t value)
{
    range->least = range->any ? MIN(range->least, value) : value;
    range->most = range->any ? MAX(range->most, value) : value;
    range->any = true;
}

void range_print(Range range, Line *line, const char *key)
{
    if (range.any)
        line_add(line, " %s=%ld..%ld", key, range.least, range.most);
}
