/* A `group` line of the plan, parsed: a sweep of trials (docs/formats.md). */
#pragma once

#include "runner/cpu/pmu.h"
#include "runner/plan/kernel.h"
#include "runner/plan/script.h"

#define MAX_COMPANIONS 14
#define MAX_STEPS      24
#define MAX_SERIES     128
#define MAX_POINTS     10000000
#define OWN_FILTER     16 /* the thread bits that the event has */
#define SAME_COUNTER   NO_COUNTER

typedef enum { SIBLING_HALT, SIBLING_SPIN, SIBLING_KERNEL, SIBLING_PAIRED, SIBLING_PART } SiblingState;
typedef enum { RELOAD_AUTO, RELOAD_LINUX, RELOAD_HANDLER } Reload;

/* The swept keys. The first changes fastest. */
enum {
    AXIS_MODE,
    AXIS_FILTER,
    AXIS_COUNTER,
    AXIS_SHARE,
    AXIS_PRELOAD,
    AXIS_TURNS,
    AXIS_PERIOD,
    AXIS_SIBLING,
    AXIS_THREAD,
    AXES
};

typedef struct {
    const char *key, *fallback;
    Domain domain;
} Axis;

extern const Axis axes[AXES];

typedef struct {
    Who owner;
    uint64_t counter, event, pebs_period;
} Companion;

typedef struct {
    uint32_t msr;
    uint64_t clear, set;
} Step;

/* The kinds of measurement, and what each asks of a group. measure/ has a `NAME_measure` for each row. */
#define MEASURES(ROW)                                                                                        \
    ROW(count, .allows_wide_window = true)                                                                   \
    ROW(overflow, .needs_period = true, .needs_counts = true)                                                \
    ROW(sample, .needs_period = true)                                                                        \
    ROW(pebs, .needs_period = true)                                                                          \
    ROW(script, .needs_script = true)

typedef struct {
    const char *name;
    bool needs_period, needs_counts, allows_wide_window, needs_script;
} MeasureSyntax;

extern const MeasureSyntax measure_syntaxes[];
/* NULL if there is no such kind. */
const MeasureSyntax *measure_find(Text name);

typedef struct {
    const MeasureSyntax *measure;
    Text lists[AXES];
    uint64_t lengths[AXES];
    uint64_t points; /* in one pass, counting those that a machine cannot run */

    const Kernel *kernel, *sibling_kernel;
    bool own_kernel; /* one of the two came with the plan */
    uint64_t ring, event, counts, repeats, passes, sibling_turns;
    uint64_t local_gate, plain_write, reload, pmi, learn, series, histogram, witness, early_unmask, tsc,
        transcript;
    uint64_t primers[MAX_PRIMERS];
    uint64_t limit_minimum, limit_alignment;
    uint64_t spare;    /* a bitmap of the general counters that may stand in for one another */
    Text script, when; /* the second decides whether the group runs */
    bool is_rehearsal; /* its script changes nothing, and fails if it needs a counter of the firmware's */
    Companion also[MAX_COMPANIONS];
    Step steps[MAX_STEPS];
    unsigned also_count, step_count, primer_count;
} Group;

/* One point of the sweep. */
typedef struct {
    uint64_t at[AXES];
} Point;

Mistake group_parse(Group *group, Text fields, Library library);
/* For a line that names no kernel, and whose `own_keys`, with commas between them, are not a group's. */
Mistake group_parse_for(Group *group, const Kernel *kernel, Text fields, const char *own_keys,
                        Library library);

/* Whether the sibling's handshakes fall inside the window. */
static inline bool sibling_needs_wide_window(uint64_t state)
{
    return state >= SIBLING_PAIRED;
}

/* Sweeps the axis over another list, which is sound and no longer. */
void group_set_list(Group *group, unsigned axis, Text list);

Point group_point(const Group *group, uint64_t index);
