/* What one counter listens to, whatever registers chose it. The back ends share this arithmetic. */
#pragma once

#include "model/code/activity.h"

struct cpu;

enum clock {
    CLOCK_NONE,
    CLOCK_CORE,      /* while the thread is active; it runs at the TSC's rate */
    CLOCK_BUS,       /* the same, but slower */
    CLOCK_BUS_ALONE, /* and only while the sibling is halted */
};

/* Which threads of a core are active. */
enum { ONLY_T0 = 1, ONLY_T1 = 2, BOTH_THREADS = 3 };

/* What a floating-point op adds. */
enum op_weight {
    ONE_EACH,
    FLOPS,
    NARROW_FLOPS, /* only the low four bits of that, which is all that a lone counter takes in a cycle */
};

enum { WHOLE_JITTER = 1024 };

/* A clock, or a sum of retirement signals and floating-point ops. */
struct source {
    enum clock clock;
    uint64_t signals;
    uint8_t states;          /* if not 0, a bit for each set of active threads under which it counts */
    bool thread_independent; /* the whole core's events, while any thread is heard */
    uint16_t ops[FP_WIDTHS]; /* a bit for each type that is counted */
    enum op_weight weight;
    uint16_t jitter; /* up to so many in WHOLE_JITTER of the events are lost, at random */
};

enum { RING_OS = 1, RING_USER = 2, MAX_THREADS = 2 };

struct tap {
    struct source source;
    uint8_t rings[MAX_THREADS]; /* for each thread of the core, the rings in which it is heard */
    unsigned threshold;         /* if not 0, count the cycles that have at least this many events, */
    bool invert;                /* or that have fewer, */
    bool equal;                 /* or exactly so many (with invert: fewer, but not none), */
    bool edge;                  /* or only the first of each run of such cycles */
    bool host_only, guest_only;
    bool needs_svm; /* it hears nothing unless EFER.SVME is set */
    bool level;     /* the edge detector's memory */
};

/* Some consecutive instructions of one processor, in one ring, while no thread halts or wakes. */
struct span {
    const struct cpu *runner;
    struct activity activity;
    uint64_t last_ip;
    const struct activity *fused; /* if the span is one fused pair, the part of its first instruction */
};

/* Whether any ring of any thread is heard. */
bool tap_is_open(const struct tap *tap);

/* Whether it hears the thread as that runs now. */
bool tap_hears(const struct tap *tap, const struct cpu *cpu);

/* Whether it is open, to instructions, branches, loads or stores. */
bool tap_counts_work(const struct tap *tap);

bool tap_counts_instructions(const struct tap *tap);

/* Whether its comparator passes every cycle, so that it counts ticks. */
bool tap_counts_every_tick(const struct tap *tap);

/* The increments that `span` gives a counter on the core of `owner`. */
uint64_t tap_count(struct tap *tap, const struct cpu *owner, const struct span *span);

/* Narrows `room` to what `runner` may do in one span without giving over `increments` increments. */
void tap_limit(const struct tap *tap, const struct cpu *owner, const struct cpu *runner, uint64_t increments,
               struct activity *room);
