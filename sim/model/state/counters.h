/* The state of the counters of each kind of PMU. */
#pragma once

#include "model/code/activity.h"

struct cpu;

enum clock {
    CLOCK_NONE,
    CLOCK_CORE,        /* while the thread is active; it runs at the TSC's rate */
    CLOCK_BUS,         /* the same, but slower */
    CLOCK_BUS_ALONE,   /* and only while the sibling is halted */
    CLOCK_CORE_SHARED, /* like these two, but at half the rate while both threads are active */
    CLOCK_BUS_SHARED,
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
    uint8_t slots;   /* if not 0, it counts so many in a tick, less its signals */
    uint16_t jitter; /* up to so many in WHOLE_JITTER of the events are lost, at random */
};

enum { RING_OS = 1, RING_USER = 2, MAX_THREADS = 2 };

/* What one counter listens to, whatever registers chose it. */
struct input {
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

struct counter_faults {
    uint64_t in_window; /* increments since it was last stopped */
    uint64_t drifted;   /* instructions since the last extra one */
    bool stale;         /* its overflow will not interrupt */
    bool early;         /* its next event will */
};

enum { INTEL_MAX_GENERAL = 10, INTEL_MAX_FIXED = 7, INTEL_FIRST_FIXED_BIT = 32 };
/* The fields of PERF_METRICS. */
enum share {
    RETIRING,
    BAD_SPECULATION,
    FRONT_END,
    BACK_END,
    HEAVY,
    MISPREDICTED,
    FETCH_LATENCY,
    MEMORY,
    SHARES
};

enum { INTEL_REFERENCE_BIT = 34, INTEL_SLOTS_BIT = 35 };

/* The versions that brought AnyThread, and the freeze by a status bit with its two MSRs. */
enum { INTEL_ANY_THREAD_VERSION = 3, INTEL_STATUS_SET_VERSION = 4 };
/* The one that drops AnyThread, and lists the fixed counters in CPUID. */
enum { INTEL_BITMAP_VERSION = 5 };
/* The one that gives the counters and selects a second range of addresses. */
enum { INTEL_ALIAS_VERSION = 6 };

#define INTEL_STATUS_FROZEN      BIT(59)
#define INTEL_STATUS_PEBS_BUFFER BIT(62)

struct intel_counter {
    uint64_t value, select;
    uint64_t pebs_control;             /* CFG_C, of architectural PEBS */
    uint64_t period;                   /* from the value last loaded to the overflow */
    unsigned bit;                      /* in the global registers */
    struct input input;                /* closed unless the counter is enabled, locally and globally */
    const struct intel_event *event;   /* while the input is open */
    const struct pebs_rule *pebs_rule; /* likewise; NULL if the event has none */
    bool interrupts;
    bool has_interrupted;    /* since it was last written */
    bool relapses;           /* its next increment interrupts, as if its reload had not arrived */
    uint64_t interrupted_at; /* by the machine's clock */
    uint64_t shadow_left;    /* PEBS: ticks of this thread until an event can write the record */
    bool armed;              /* PEBS: the next event writes a record */
    bool is_late;            /* PEBS: the next instruction writes it, by an erratum */
    bool adaptive;           /* PEBS: records follow PEBS_DATA_CFG */
    bool any_thread, primed;
    enum { STALE_NOT, STALE_SILENT, STALE_CYCLES } stale; /* primed and stale are AAJ91's */
    struct counter_faults faults;
};

struct intel_pmu {
    unsigned general, total;
    struct intel_counter counters[INTEL_MAX_GENERAL + INTEL_MAX_FIXED]; /* general, then fixed */
    uint64_t fixed_ctrl, global_ctrl, status;
    uint64_t stuck;          /* bits of the status, by BJ58 */
    uint64_t reloads;        /* of fixed counter 2, after its interrupts */
    uint64_t shares[SHARES]; /* of the slots since their counter was loaded */
};

enum { AMD_LEGACY_COUNTERS = 4, AMD_MAX_COUNTERS = 6 };

struct amd_counter {
    uint64_t value, select;
    uint64_t period;      /* from the value last loaded to the overflow */
    uint16_t code, umask; /* of its event, while the input is open */
    bool interrupts, is_modelled;
    bool is_merged; /* with the next */
    struct input input;
    struct counter_faults faults;
};

struct amd_pmu {
    struct amd_counter counters[AMD_MAX_COUNTERS];
    uint64_t global_ctrl, status;
    uint64_t stray;       /* reserved bits of the status, which go with the last counter's bit */
    bool has_interrupted; /* since a counter was last written with 0 */
    bool svm_is_on;       /* whatever runs the code keeps this up to date */
};

enum { NETBURST_COUNTERS = 18, NETBURST_FIRST_ESCR = 0x3a0, NETBURST_ESCR_ADDRESSES = 0x42 };

struct netburst_counter {
    uint64_t value, cccr;
    struct input input; /* closed unless the CCCR is enabled */
    bool armed;         /* it has overflowed, and the next event interrupts */
    uint64_t period;    /* from the value last loaded to the interrupt */
    struct counter_faults faults;
};

struct netburst_pmu {
    struct netburst_counter counters[NETBURST_COUNTERS];
    uint32_t last_written;                   /* MSR */
    uint64_t escrs[NETBURST_ESCR_ADDRESSES]; /* by MSR, from NETBURST_FIRST_ESCR */
};
