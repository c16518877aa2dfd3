/*
 * The simulated processors.
 *
 * Leaves 0xA and 0x23 follow InstLatx64's dumps, and so do the bus ratios from Skylake on. Assumed: all of
 * Arrow Lake-H's cores have the PEBS format that Linux prints for its first. A hybrid chip's kinds of core
 * share the processors evenly.
 */
#pragma once

#include "model/chip/masks.h"
#include "model/code/fusion.h"
#include "model/counters/tap.h"
#include "model/records/lbr.h"

struct pmu_ops;

/* Which event writes the record once an overflow has armed PEBS. */
enum pebs_timing {
    PEBS_NEXT_EVENT,
    PEBS_SHADOWED,             /* the first after the few ticks that arming takes */
    PEBS_PRECISE_DISTRIBUTION, /* the next, as the hardware sees the overflow coming (SDM 18.9.4.4) */
};

/* An event of the architectural PMU. The first row that fits the counter applies. */
struct intel_event {
    uint8_t code;
    uint16_t umask;    /* with the second unit mask as its high byte */
    uint16_t counters; /* a bit for each general counter that can count it; 0 ends a table */
    struct source source;
    enum pebs_timing timing;
};

/* An event that has terms of its own for PEBS. */
struct pebs_rule {
    uint8_t code, umask;
    uint16_t counters; /* a bit for each general counter on which it can write records; 0 ends a table */
    bool required;     /* Intel allows it only with PEBS on */
};

#define CORE(native_model) (0x40000000U | (native_model))
#define ATOM(native_model) (0x20000000U | (native_model))

/* One kind of core. Fields that its back end does not use are zero. */
struct core_type {
    const struct pmu_ops *pmu;
    unsigned version;             /* of the architectural PMU; 0 if there is none */
    unsigned general, general_st; /* counters with SMT on, and off */
    unsigned fixed;               /* a bit for each fixed counter */
    unsigned width;
    uint32_t identity;      /* CPUID leaf 0x1A: the core type and native model ID; 0 if it has none */
    unsigned listed_events; /* the architectural events that leaf 0xA covers, if more than seven */
    unsigned pebs_format;   /* 0 to 6 */
    uint64_t pebs_counters, pdist_counters; /* a bit for each, as in GLOBAL_CTRL */
    unsigned bus_ratio; /* core ticks in one tick of the bus clock, by which fixed counter 2 moves */
    bool has_smt, has_smi_count, has_smi_event, has_smm_freeze, has_full_width_writes, has_perfmon_v2;
    bool has_counter_leaf; /* CPUID leaf 0x23 */
    bool has_umask2, has_equal, has_retire_latency;
    bool has_ibs;
    bool has_slow_reload; /* fixed counter 2 may interrupt again before a reload reaches it */
    bool has_force_abort; /* the MSR TSX_FORCE_ABORT, which microcode brought */
    enum lbr_kind lbr;
    unsigned lbr_depth, lbr_format;
    uint64_t
        other_status; /* bits of GLOBAL_STATUS for what is not modelled, which software may still write */
    const struct msr_mask *masks; /* NULL if there are none */
    enum fusion fusion;
    const struct intel_event *events;
    const struct pebs_rule *pebs_rules; /* NULL if there are none */
};

enum { MAX_SMALL_CORES = 2 };

struct profile {
    const char *name, *description;
    const char *qemu_cpu; /* the value of -cpu: it sets the signature and the highest leaf */
    uint32_t microcode;
    const struct core_type *core;
    const struct core_type *small_cores[MAX_SMALL_CORES]; /* the other kinds of a hybrid chip */
};

extern const struct intel_event core2_events[], nehalem_events[], big_core_events[], icelake_events[],
    redwood_cove_events[], lion_cove_events[], small_core_events[];
extern const struct pebs_rule big_core_pebs_rules[], golden_cove_pebs_rules[];

/* Ends with a row that has no name. */
extern const struct profile profiles[];

unsigned profile_kinds(const struct profile *profile);

/* The kinds share a machine's cores evenly, the biggest first. */
const struct core_type *profile_core_type(const struct profile *profile, unsigned core, unsigned cores);
