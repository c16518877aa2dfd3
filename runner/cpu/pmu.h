/* The description of a PMU, and the arithmetic of its counters. Needs no hardware. */
#pragma once

#include "runner/cpu/identity.h"

/* Counters are numbered as in Intel's GLOBAL_CTRL. */
#define FIRST_FIXED 32
#define ANY_COUNTER 63 /* whichever the machine gives, without saying which */
#define NO_COUNTER  64
#define MAX_SHOWN   3 /* control registers in the log */
#define MAX_PRIMERS 4
#define MAX_SLOTS   16 /* the subject, 14 more and a witness */

#define MAX_PEBS_RECORDS 4000
/* The format that has no debug store (Linux's arch/x86/events/intel/ds.c, intel_pebs_init). */
#define PEBS_ARCHITECTURAL 0xf

/* Bits of an event select. Intel and AMD agree on them, but for AnyThread, which is Intel's. */
#define SELECT_USER       BIT(16)
#define SELECT_KERNEL     BIT(17)
#define SELECT_INTERRUPT  BIT(20)
#define SELECT_ANY_THREAD BIT(21)
#define SELECT_ENABLE     BIT(22)

/* Intel's alone, where leaf 0x23 lists them. */
#define SELECT_EQUAL  BIT(36)
#define SELECT_UMASK2 (LOW_BITS(8) << 40)

typedef enum { MODE_NONE, MODE_SINGLE, MODE_BOTH, MODE_ANY } Mode;
typedef enum { NOBODY, SELF, SIBLING } Who;

/* One counter's part in a window. */
typedef struct {
    unsigned counter;
    uint64_t event;  /* as in the plan */
    uint64_t period; /* events to an overflow; 0 if it only counts */
    uint64_t preload;
    Who interrupt;
    bool pebs;
} Slot;

/*
 * Fixed counter 3 counts issue slots. With Linux's code for a field of IA32_PERF_METRICS as its event, it
 * gives that field's share of them (INTEL_TD_METRIC_RETIRING in arch/x86/include/asm/perf_event.h).
 */
#define SLOTS_COUNTER (FIRST_FIXED + 3)

static inline bool slot_is_share(const Slot *slot)
{
    return slot->counter == SLOTS_COUNTER && (slot->event & 0xf8ff) == 0x8000;
}

typedef struct {
    uint32_t msr;
    uint64_t value;
} Register;

typedef struct {
    uint64_t rip, turns_left; /* the state that the record holds */
    uint64_t address;         /* the instruction that a profiler would blame */
    uint64_t counters;        /* a bitmap of those that may have caused it */
} PebsRecord;

/* How one maker's counters behave. */
typedef struct {
    const char *name;      /* the log's `driver` */
    bool shared;           /* the siblings have one set of counters between them */
    unsigned overflow_lag; /* events from an overflow to its interrupt */
    uint64_t slow_reloads; /* counters that may interrupt once more, unwrapped, before a reload arrives */
    uint64_t cycles_event; /* unhalted cycles in any ring, if every general counter takes the same select */

    /* Whether, by the manual, the slot counts what `whose` thread does in `ring`. */
    bool (*sees)(const Slot *slot, Who whose, unsigned ring, bool sibling_active);
    /* The event with this active-thread mode; NULL if there are no modes. */
    uint64_t (*with_mode)(uint64_t event, Mode mode);
    /* The same for the bits that choose threads and rings. */
    uint64_t (*with_filter)(uint64_t event, unsigned bits);
} PmuFamily;

typedef struct {
    const PmuFamily *family;     /* NULL if there is no usable PMU */
    const struct Driver *driver; /* the bare machine's own */
    Identity identity;
    uint64_t counters, busy; /* bitmaps: those that exist, and those that the firmware uses */
    uint16_t busy_escrs[18]; /* NetBurst: what feeds each busy counter */
    uint64_t pebs_counters;
    uint64_t no_plain_write; /* counters that have no sign-extending MSR */
    unsigned pebs_format;
    bool pebs_is_basic; /* its records have an address, but no registers */
    bool full_width, smm_freeze, has_shares;
} Pmu;

static inline bool pmu_has_arch_pebs(const Pmu *pmu)
{
    return pmu->pebs_format == PEBS_ARCHITECTURAL;
}

/* A bitmap of those that the processor has. */
uint64_t pmu_counters(const Identity *identity);
uint64_t pmu_counter_mask(const Pmu *pmu, unsigned counter);
/* A counter's value as a signed number: negative until it has wrapped. */
int64_t pmu_signed(const Pmu *pmu, unsigned counter, uint64_t value);
/* The value from which a counter interrupts at event number `period`. */
uint64_t pmu_preload(const Pmu *pmu, unsigned counter, uint64_t period);
bool pmu_is_free(const Pmu *pmu, unsigned counter);
/* The plan's name for a field of this event select that the processor lacks, or NULL. */
const char *pmu_lacking_field(const Pmu *pmu, uint64_t event);
/* The `sees` of counters that never count the sibling. */
bool pmu_sees_own_thread(const Slot *slot, Who whose, unsigned ring, bool sibling_active);
