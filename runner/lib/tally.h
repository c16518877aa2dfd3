/* Fixed-size summaries of many observations, so that memory does not grow with a run. */
#pragma once

#include "runner/lib/line.h"

#define TALLY_ROWS  12
#define TALLY_WIDTH 32

typedef struct {
    unsigned width;
    int64_t values[TALLY_WIDTH];
} Tuple;

/* How often each of a few different tuples came. */
typedef struct {
    unsigned rows;
    Tuple tuples[TALLY_ROWS];
    uint64_t counts[TALLY_ROWS];
} Tally;

typedef struct {
    bool any;
    int64_t least, most;
} Range;

/* Returns the tuple's row, or -1 if it is new and the tally is full. */
int tally_add(Tally *tally, const Tuple *tuple);
unsigned tally_most_frequent(const Tally *tally);
/* Whatever the order of their rows. */
bool tally_equal(const Tally *a, const Tally *b);

/* Each prints ` key=...`, or nothing if there is nothing to say. */
void tally_print(const Tally *tally, Line *line, const char *key);
void range_print(Range range, Line *line, const char *key);
void series_print(const int64_t *values, unsigned count, Line *line, const char *key);

void range_add(Range *range, int64_t value);
