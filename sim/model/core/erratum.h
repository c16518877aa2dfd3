/* What a row of the table of errata can say, and how the model asks whether one strikes. */
#pragma once

#include "model/state/cpu.h"

struct occasion;

enum effect {
    NO_EFFECT, /* but for what the row's functions do */
    /* On what every counter of the core sees. */
    ADDS_INSTRUCTION, /* for each `signal`, and a branch too if the row names a kind of `branch` */
    /* On one Intel or AMD counter. */
    DROPS_EVENTS, /* with a `signal`, `only_if` is asked about each instruction that has it */
    ADDS_EVENTS,  /* one for each `signal` */
    /* On one AMD counter. */
    LOSES_PMI,
    STRAYS_STATUS, /* its interrupt sets `bits` of the global status */
    /* On one Intel counter. */
    LEAKS_EVENTS, /* into the sibling's counter of the same number */
    IGNORES_FREEZE,
    LOSES_RECORD, /* of PEBS, like the next two */
    REPEATS_RECORD,
    DELAYS_RECORD, /* by one instruction */
    REPEATS_PMI,   /* after an overflow, one more comes once LVTPC is unmasked */
    /* On the processor. */
    HOLDS_PMI,      /* one more comes if LVTPC is unmasked before the overflow is cleared */
    ADDS_TO_IRPERF, /* one for each fused pair */
    RECORDS_ZERO_LENGTH_CALL,
    RETIRES_VMRUN_IN_GUEST,
    /* On the `bits` of the `msrs`. */
    DROPS_BITS,
    SETS_BITS,
    READS_FLIPPED,
    READS_SET,
    TOLERATES_BITS, /* it drops them where a sound chip raises #GP */
    REFUSES_BITS,
    ASSUMES_BITS, /* a counter acts as if they were set in its select, */
    IGNORES_BITS, /* or clear */
};

enum condition {
    /* Of the processor. */
    RING_0 = 1 << 0,
    RING_3 = 1 << 1,
    SMT = 1 << 2,
    THREAD_1 = 1 << 3,
    ACTIVE_SIBLING = 1 << 4,
    IN_HANDLER = 1 << 5,
    FREEZE_ON_PMI = 1 << 6,
    FAST_STRINGS = 1 << 7,
    SPEC_LOCK_MAP = 1 << 8,
    NO_FORCE_ABORT = 1 << 9,
    /* Of an Intel counter. */
    USR_ONLY = 1 << 10,
    ONE_RING = 1 << 11,
    ANY_THREAD = 1 << 12,
    OWN_THREAD = 1 << 13,
    INVERTED = 1 << 14,
    INTERRUPTS = 1 << 15,
    RETIREMENT_EVENT = 1 << 16,
    PREC_DIST = 1 << 17,
};

/* When a row's function is called. */
enum hook {
    ON_RETIRE,  /* instructions have retired, and the counters have not seen them yet */
    ON_LOAD,    /* software has written an Intel or NetBurst counter */
    ON_CONNECT, /* an enabled Intel or AMD counter's input has been set from its select */
    ON_SELECT,  /* an Intel counter has been given another event */
    ON_START,   /* GLOBAL_CTRL has started it */
    ON_STOP,    /* a write has stopped it, and it had neither interrupt nor PEBS */
    ON_DISABLE, /* GLOBAL_CTRL or PEBS_ENABLE disables it */
    HOOKS,
};

enum { MAX_ERRATUM_EVENTS = 4, ANY_UMASK = -1 };

struct msr_range {
    uint32_t first, count, stride;
};

struct erratum {
    const char *id;
    const char *aliases, *profiles; /* names, with spaces between */
    const char *assumption;         /* the effect in words, for the manual */

    /* The condition. Every part that is given must hold. */
    unsigned when;     /* of enum condition */
    unsigned one_in;   /* the share of its occasions on which it strikes; all, if not given */
    uint64_t counters; /* a bit for each, as in GLOBAL_CTRL */
    struct {
        int code, umask;
    } events[MAX_ERRATUM_EVENTS];
    uint64_t period_below;
    uint32_t microcode_below;
    bool (*only_if)(const struct occasion *at);

    enum effect effect;
    enum signal signal, branch;
    struct msr_range msrs;
    uint64_t bits;
    void (*code[HOOKS])(struct occasion *at); /* each calls erratum_strikes() itself */
};

/* What an erratum may strike. The caller gives the processor, and whatever else it has. */
struct occasion {
    struct cpu *cpu;
    struct intel_counter *counter;
    struct amd_counter *amd_counter;
    unsigned number; /* of an AMD or NetBurst counter */
    const struct span *span;
    struct activity *seen; /* what the counters will see of the span */
    uint64_t reset_value;  /* of PEBS */
    uint64_t gain;         /* what the row's function has added to a counter that starts */
    struct present_erratum *erratum;
};

/* Whether `name` is one of a row's `aliases` or `profiles`, in either case. */
bool erratum_lists(const char *names, const char *name);

void errata_add(struct errata *errata, const struct erratum *row, unsigned number);

/* Moves `at->erratum` on to the next that has the effect and whose condition holds. False after the last. */
bool errata_next(struct occasion *at, enum effect effect);

/* How many of so many occasions `at->erratum` strikes. */
uint64_t erratum_strikes(const struct occasion *at, uint64_t occasions);

/* The same for all errata that have the effect. Each gets the occasions that those before it have left. */
uint64_t errata_strike(struct occasion at, enum effect effect, uint64_t occasions);

/* What the counter adds for the span, where a sound one adds `increments`. */
uint64_t errata_count(struct occasion at, uint64_t increments);

/* Whether an erratum with the effect may strike now. `counter` may be NULL. */
bool errata_apply(const struct cpu *cpu, const struct intel_counter *counter, enum effect effect);

/* The bits of an MSR on which errata have the effect. */
uint64_t errata_bits(const struct cpu *cpu, uint32_t msr, enum effect effect);

/* Calls the rows' functions. Returns the `gain`. */
uint64_t errata_run(struct occasion at, enum hook hook);

/* Narrows `room`, so that a row's `only_if` sees single instructions. */
void errata_limit(const struct cpu *cpu, const struct intel_counter *counter, struct activity *room);

static inline bool msr_range_has(struct msr_range range, uint32_t msr)
{
    return msr - range.first < range.count * range.stride && (msr - range.first) % range.stride == 0;
}
