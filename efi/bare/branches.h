/* The branch records of the processor that calls, of whichever kind. Its MSR accesses may fault. */
#pragma once

#include "runner/lib/base.h"

#define MAX_BRANCHES 64

typedef struct {
    uint64_t from, to;
} Branch;

/* Gives the valid records, the newest first, and returns their number. */
unsigned branches_read(Branch *branches);
void branches_clear(void);
