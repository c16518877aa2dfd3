/* The `scan` and `event` lines of the plan, parsed: many events over many kernels (docs/formats.md). */
#pragma once

#include "runner/plan/group.h"

#define MAX_EVENT_STEPS  2
#define MAX_SCAN_REPEATS 8
#define MAX_SNIPPET_SIZE 64
/* scan_group needs so many bytes after the library's capacity. */
#define SNIPPET_ROOM 4096
/* The kernel whose body a snippet replaces. */
#define SNIPPET_FRAME "snippet"

/* How a scan takes its events: all of a batch in one window, each alone, or each on each of its counters. */
typedef enum { EACH_BATCH, EACH_EVENT, EACH_COUNTER } Each;

typedef struct {
    Text fields, items;
    bool of_snippets; /* the items are machine code in hex, not the names of kernels */
    uint64_t each;
    uint64_t flip;   /* bits of each event to invert */
    uint64_t mirror; /* the sibling counts the same event on the same counter */
    uint64_t lead;   /* its kernels may take the place of another scan's */
    uint64_t follow; /* it counts each event on the first of those that moved it most */
} Scan;

typedef struct {
    uint64_t event, counters; /* the second is a bitmap */
    uint64_t uses;            /* events that have a bit in common cannot share a window */
    uint64_t windows;         /* its cells give both windows, and not just their difference */
    uint64_t alone, local_gate, plain_write;
    Step steps[MAX_EVENT_STEPS];
    unsigned step_count;
} Subject;

Mistake scan_parse(Scan *scan, Text fields, Library library);
Mistake subject_parse(Subject *subject, Text fields, Library library);

/* The group that runs one of a sound scan's items, still without events. A snippet's lasts until the next. */
void scan_group(const Scan *scan, Text item, Library library, Group *group);
