/* What describes a simulated processor. chip/profile.c has the processors themselves. */
#pragma once

#include "model/code/fusion.h"
#include "model/state/counters.h"

/* The interface of a PMU back end. */
struct pmu_ops {
    bool is_amd;
    void (*reset)(struct cpu *cpu);

    /* Whether an MSR belongs to this family of PMU, present or not. On another family it raises #GP. */
    bool (*claims)(uint32_t msr);
    /* These three return false for #GP. */
    bool (*read)(const struct cpu *cpu, uint32_t msr, uint64_t *value);
    bool (*rdpmc)(const struct cpu *cpu, uint32_t index, uint64_t *value);
    bool (*accepts)(const struct cpu *cpu, uint32_t msr, uint64_t value);
    /* The bits of a register that name an event; 0 if it has none. */
    uint64_t (*event_bits)(const struct cpu *cpu, uint32_t msr);
    /* Only for a write that is accepted. */
    void (*write)(struct cpu *cpu, uint32_t msr, uint64_t value);

    /* Called for every processor, whichever runs. */
    void (*count)(struct cpu *cpu, const struct span *span);
    /* Narrows `room` to what `runner` may do before this PMU interrupts or writes a record. */
    void (*limit)(const struct cpu *cpu, const struct cpu *runner, struct activity *room);
    /* Whether the overflow flag of a counter that interrupts is set. NULL if no erratum asks. */
    bool (*has_overflow)(const struct cpu *cpu);
    /* Whether the input of any counter passes `test`. */
    bool (*any_input)(const struct cpu *cpu, bool (*test)(const struct input *input));
};

enum { MAX_MASK_ROWS = 40 };

struct msr_mask {
    uint32_t first, count; /* a count of 0 ends a table */
    uint64_t ignored, faulting;
    bool is_inert; /* one register that only holds its value, as nothing that it governs is modelled */
};

enum lbr_kind { LBR_NONE, LBR_CORE2, LBR_NEHALEM, LBR_ARCHITECTURAL, LBR_AMD };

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

enum { ARCHITECTURAL_PEBS = 0xf };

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
    unsigned pebs_format;   /* 0 to 6, or ARCHITECTURAL_PEBS */
    uint64_t pebs_counters, pdist_counters; /* a bit for each, as in GLOBAL_CTRL */
    unsigned bus_ratio; /* core ticks in one tick of the bus clock, by which fixed counter 2 moves */
    bool has_smt, has_smi_count, has_smi_event, has_smm_freeze, has_full_width_writes, has_perfmon_v2;
    bool has_counter_leaf; /* CPUID leaf 0x23 */
    bool has_umask2, has_equal, has_retire_latency;
    bool has_ibs, has_irperf;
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
