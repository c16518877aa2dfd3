/* One point of a sweep: its tries, and what they add up to. */
#pragma once

#include "runner/lib/tally.h"
#include "runner/measure/window_run.h"

/* What one try came to. */
typedef struct {
    Tuple tuple;
    bool known; /* there is an expectation */
    int64_t expected, observed;
    bool deviates;
    bool is_odd; /* the host may find fault with it all the same */
    bool moved;  /* the counter was seen to count */
} Outcome;

/* What goes into one record, whatever the measure. */
typedef struct {
    Tally tries;
    Outcome outcomes[TALLY_ROWS]; /* the first of each row */
    uint64_t redone[INVALID_FAULT], invalid[INVALID_FAULT];
    Range witness;
    uint64_t ticks;
} Totals;

typedef enum { UNTIMED = -1, SHORT_WINDOW, LONG_WINDOW, WINDOW_KINDS } WindowKind;

typedef struct {
    const Core *core;
    const Group *group;
    unsigned group_number;
    uint64_t number, repeats;
    Point point;
    bool *has_writes; /* whether a record of its group has given the MSR writes */

    uint64_t pieces; /* of each window of a count; the same for both, so that what each adds still cancels */
    Totals totals;
    Setting setting;
    Transcript own_accesses, other_accesses;
    bool script_has_failed;
    Fault fault;
    Timing timings[WINDOW_KINDS];
    bool only_timed; /* in some valid window, nothing counted SMIs */
    bool outdated;   /* the tries so far may hold SMIs after all */
} Trial;

/* How a trial turned out, for the screen and the `end` record. */
typedef struct {
    bool valid, deviates;
    uint64_t tries;
    Outcome example;  /* one that deviates, if any does */
    uint32_t apic_id; /* of the example */
} Verdict;

/* Trials are numbered from 1 through the whole boot. */
uint64_t trial_next_number(void);

/* Runs its repeats, and more until `until` on the wall clock. `report`, if any, is called for each record. */
Verdict trial_run_tries(Trial *trial, uint64_t until, void (*report)(const Trial *trial));

/* For the measures: runs a window and notes its evidence. */
Validity trial_run_window(Trial *trial, Window *window, WindowKind kind);

/* In microseconds, the longest SMI that could have passed unnoticed. 0 if none could, or only a short one. */
uint64_t trial_blind_spot(const Trial *trial);

void trial_print_point(const Trial *trial, Line *line);
void trial_log(const Trial *trial);
/* For one that hung or reset the machine in an earlier boot. */
void trial_log_lost(const Trial *trial);

/* The parts of trial_log: the record's start, all the rest but `redone`, and a tally such as that one. */
Line *trial_begin_record(const Trial *trial);
void trial_print(const Trial *trial, Line *line);
void trial_print_reasons(const uint64_t *counts, Line *line, const char *key);
