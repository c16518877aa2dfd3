/* One point of a sweep: its tries, and what they add up to. */
#pragma once

#include "lib/tally.h"
#include "run/scene.h"

#define HISTOGRAM_ROOM 256

/* What one try came to. */
typedef struct {
    Tuple tuple;
    bool known; /* there is an expectation */
    int64_t expected, observed;
    bool deviates;
} Outcome;

/* What goes into one record. */
typedef struct {
    Tally tries;
    Outcome outcomes[TALLY_ROWS]; /* the first of each row */
    uint64_t redone[SPOILT_FAULT], invalid[SPOILT_FAULT];
    Range witness;

    uint64_t seen, wrapped, late;
    Tally positions;
    Range over, gaps;
    int64_t armed[GROUP_SERIES_MAX], counted[GROUP_SERIES_MAX];
    unsigned series_length;
    uint64_t histogram[HISTOGRAM_ROOM + 1];
} Totals;

typedef struct {
    const Core *core;
    const Group *group;
    unsigned group_number;
    uint64_t number;
    bool lost; /* it hung or reset the machine in an earlier boot */
    Point point;

    Totals totals;
    bool ran;
    uint32_t apic_id;
    Register shown[3];
    unsigned shown_count;
    Fault fault;
    bool has_base, has_learnt;
    int64_t base, learnt;
    uint64_t shortest[2]; /* of the short and the long windows, in TSC ticks */
} Trial;

/* How a trial turned out, for the screen and the `end` record. */
typedef struct {
    bool valid, deviates;
    Outcome example; /* one that deviates, if any does */
} Verdict;

/* Runs the group's repeats, and more until `until` on the wall clock, and logs the result. */
Verdict trial_run(Trial *trial, uint64_t until);

/* ---- For the measures ---- */

/* Plays a scene and notes its evidence. `length` is 0, or 1 for a count's long window; -1 is not timed. */
Spoilt trial_play(Trial *trial, Scene *scene, int length);

/* What the subject should count of one thread's kernel, by declaration. */
int64_t trial_events(const Trial *trial, const Scene *scene, Who whose);
void trial_add_to_histogram(Trial *trial, uint64_t address);

Spoilt measure_count(Trial *trial, Outcome *outcome);
Spoilt measure_interrupts(Trial *trial, Outcome *outcome);
Spoilt measure_pebs(Trial *trial, Outcome *outcome);

/* The outcome of a window that saw `seen` interrupts or records. */
Outcome outcome_of_sampling(int64_t seen, int64_t surplus, int64_t lost, int64_t unflagged, bool storm);

void trial_print_point(const Trial *trial, Line *line);
void trial_log(const Trial *trial);
