/* A `group` line of the plan, parsed: a sweep of trials (docs/plan.md). */
#pragma once

#include "plan/kernel.h"
#include "pmu/pmu.h"

#define GROUP_ALSO_ROOM  8
#define GROUP_STEP_ROOM  24
#define GROUP_SERIES_MAX 128
#define GROUP_POINT_MAX  10000000
#define OWN_FILTER       16 /* the thread bits that the event has */
#define SAME_COUNTER     NO_COUNTER

typedef enum { MEASURE_COUNT, MEASURE_OVERFLOW, MEASURE_SAMPLE, MEASURE_PEBS } Measure;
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

typedef struct {
    Text lists[AXES];
    uint64_t lengths[AXES];
    uint64_t points; /* in one pass, counting those that a machine cannot run */

    const Kernel *kernel, *sibling_kernel;
    bool own_kernel; /* one of the two came with the plan */
    uint64_t measure, ring, event, counts, repeats, passes, sibling_turns;
    uint64_t local_gate, plain_write, reload, pmi, learn, series, histogram, witness, early_unmask;
    uint64_t primers[PRIMER_ROOM];
    uint64_t limit_minimum, limit_alignment;
    Companion also[GROUP_ALSO_ROOM];
    Step steps[GROUP_STEP_ROOM];
    unsigned also_count, step_count, primer_count;
} Group;

/* One point of the sweep. */
typedef struct {
    uint64_t at[AXES];
} Point;

Mistake group_parse(Group *group, Text fields, Library library);
Point group_point(const Group *group, uint64_t index);
