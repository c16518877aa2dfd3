/* Events that share the counters of one window, and their counts over a scan's kernels. */
#pragma once

#include "runner/lib/line.h"
#include "runner/window/core.h"
#include "runner/window/window.h"

#define MAX_BATCH 9 /* more would hardly shorten a survey, whose events are mostly kept to a few counters */

/* What an event's record gathers over all scans. */
typedef struct {
    Line cells;
    uint64_t batch; /* its number as a trial */
    unsigned counter;
    uint64_t redone[INVALID_FAULT], invalid[INVALID_FAULT], blind;
    Text moved_by; /* the leading kernel that moved it most */
    int64_t rate;  /* how much, in thousandths for each turn; one in each turn is enough */
} Results;

typedef struct {
    const Subject *subject;
    unsigned counter;
    Results *results;
} Member;

typedef struct {
    const Plan *plan;
    const Core *core;
    uint64_t number; /* as a trial */
    Member members[MAX_BATCH];
    unsigned count;
} Batch;

/* Adds the event on the first counter that is free for it. If there is none, `objection` may say why. */
bool batch_add(Batch *batch, const Scan *scan, const Subject *subject, const char **objection);

/* Whether the member's event can be programmed at all: a register may refuse it with an exception. */
bool batch_is_accepted(const Batch *batch, const Scan *scan, unsigned index);

/* The counters of the members that read 0 on the scan's first item. None if it gave no count at all. */
uint64_t batch_idle_counters(const Batch *batch, const Scan *scan);

/* Adds to each member's results a cell for each of the scan's items (docs/formats.md). */
void batch_count(const Batch *batch, const Scan *scan);
