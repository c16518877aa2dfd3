#include "model/counters/intel_events.h"

#include "model/counters/slots.h"

/* The events that each kind of Intel core has. */

#define SELECT_EVENT      BITS(7, 0)
#define SELECT_UMASK      BITS(15, 8)
#define SELECT_UMASK2     BITS(47, 40)
#define SELECT_COMPARATOR (BIT(18) | BITS(31, 23))

enum { ANY_COUNTER = 0x3ff, PMC0_TO_3 = 0x0f, PMC0_AND_1 = 0x03, PMC1 = 0x02, NOT_PMC0 = 0xfe };

const struct intel_event core2_events[] = {
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_BUS}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_NEXT_EVENT},
    {0xc0, 0x01, ANY_COUNTER, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT},
    {0xc0, 0x02, ANY_COUNTER, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT},
    {0xc4, 0x00, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x03, ANY_COUNTER, {.signals = BIT(SIGNAL_NOT_TAKEN)}, PEBS_NEXT_EVENT},
    {0xc4, 0x0c, ANY_COUNTER, {.signals = TAKEN_BRANCHES}, PEBS_NEXT_EVENT},
    {0},
};

const struct intel_event nehalem_events[] = {
    {0x0b, 0x01, ANY_COUNTER, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT},
    {0x0b, 0x02, ANY_COUNTER, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT},
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_BUS}, PEBS_NEXT_EVENT},
    {0xb1, 0x00, ANY_COUNTER, {0}, PEBS_NEXT_EVENT}, /* the three of AAJ91's workaround */
    {0xb5, 0x00, ANY_COUNTER, {0}, PEBS_NEXT_EVENT},
    {0xd2, 0x00, ANY_COUNTER, {0}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_NEXT_EVENT},
    {0xc0, 0x01, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_NEXT_EVENT},
    {0xc4, 0x00, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x01, ANY_COUNTER, {.signals = CONDITIONAL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x02, ANY_COUNTER, {.signals = ALL_CALLS}, PEBS_NEXT_EVENT},
    {0xc4, 0x04, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0},
};

/* FP_ARITH_INST_RETIRED, with the unit masks that Intel lists. QEMU runs no instruction of 512 bits. */
// clang-format off
#define FP_EVENT(mask) \
    {0xc7, mask, ANY_COUNTER, {.signals = (mask) << SIGNAL_FP_SCALAR_DOUBLE & FLOATING_POINT}, PEBS_NEXT_EVENT}
#define FP_EVENTS \
    FP_EVENT(0x01), FP_EVENT(0x02), FP_EVENT(0x03), FP_EVENT(0x04), FP_EVENT(0x08), FP_EVENT(0x0c), \
    FP_EVENT(0x10), FP_EVENT(0x15), FP_EVENT(0x18), FP_EVENT(0x20), FP_EVENT(0x2a), FP_EVENT(0x30), \
    FP_EVENT(0x3c), FP_EVENT(0x40), FP_EVENT(0x60), FP_EVENT(0x80), FP_EVENT(0xfc)
// clang-format on

const struct intel_event big_core_events[] = {
    FP_EVENTS,
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_BUS}, PEBS_NEXT_EVENT},
    {0x3c, 0x02, ANY_COUNTER, {.clock = CLOCK_BUS_ALONE}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_SHADOWED},
    {0xc0, 0x01, PMC1, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_PRECISE_DISTRIBUTION},
    {0xc0, 0x01, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_SHADOWED},
    {0xc4, 0x00, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x01, ANY_COUNTER, {.signals = CONDITIONAL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x02, ANY_COUNTER, {.signals = ALL_CALLS}, PEBS_NEXT_EVENT},
    {0xc4, 0x04, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x08, ANY_COUNTER, {.signals = BIT(SIGNAL_RETURNS)}, PEBS_NEXT_EVENT},
    {0xc4, 0x10, ANY_COUNTER, {.signals = BIT(SIGNAL_NOT_TAKEN)}, PEBS_NEXT_EVENT},
    {0xc4, 0x20, ANY_COUNTER, {.signals = NEAR_TAKEN_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x40, ANY_COUNTER, {.signals = BIT(SIGNAL_FAR)}, PEBS_NEXT_EVENT},
    {0xcc, 0x20, ANY_COUNTER, {0}, PEBS_NEXT_EVENT}, /* LBR inserts, which are not counted */
    {0xd0, 0x21, PMC0_TO_3, {.signals = BIT(SIGNAL_LOCKED)}, PEBS_NEXT_EVENT},
    {0xd0, 0x81, PMC0_TO_3, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT},
    {0xd0, 0x82, PMC0_TO_3, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT},
    {0},
};

/* Intel's perfmon marks these "PEBS": "2" from Sandy Bridge to Skylake. */
const struct pebs_rule big_core_pebs_rules[] = {
    {0xc0, 0x01, PMC0_TO_3, true},
    {0xc4, 0x04, PMC0_TO_3, true},
    {0},
};

/* By perfmon's PEBScounters, and intel_glc_pebs_event_constraints in Linux's ds.c. */
const struct pebs_rule golden_cove_pebs_rules[] = {
    {0xc0, 0x00, NOT_PMC0, false},
    {0},
};

/* What the P-cores from Ice Lake on have in common. */
// clang-format off
#define COVE_EVENTS \
    FP_EVENTS, \
    {0xc4, 0x80, ANY_COUNTER, {.signals = INDIRECT_BRANCHES}, PEBS_NEXT_EVENT}, \
    {0xc4, 0x00, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT}, \
    {0xc4, 0x02, ANY_COUNTER, {.signals = ALL_CALLS}, PEBS_NEXT_EVENT}, \
    {0xc4, 0x08, ANY_COUNTER, {.signals = BIT(SIGNAL_RETURNS)}, PEBS_NEXT_EVENT}, \
    {0xc4, 0x10, ANY_COUNTER, {.signals = BIT(SIGNAL_NOT_TAKEN)}, PEBS_NEXT_EVENT}, \
    {0xc4, 0x20, ANY_COUNTER, {.signals = NEAR_TAKEN_BRANCHES}, PEBS_NEXT_EVENT}, \
    {0xc4, 0x40, ANY_COUNTER, {.signals = BIT(SIGNAL_FAR)}, PEBS_NEXT_EVENT}, \
    {0xd0, 0x21, PMC0_TO_3, {.signals = BIT(SIGNAL_LOCKED)}, PEBS_NEXT_EVENT}, \
    {0xd0, 0x81, PMC0_TO_3, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT}, \
    {0xd0, 0x82, PMC0_TO_3, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT}
// clang-format on

const struct intel_event icelake_events[] = {
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_BUS}, PEBS_NEXT_EVENT},
    {0x3c, 0x02, ANY_COUNTER, {.clock = CLOCK_BUS_ALONE}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_SHADOWED},
    {0xc4, 0x01, ANY_COUNTER, {.signals = TAKEN_CONDITIONALS}, PEBS_NEXT_EVENT},
    {0xc4, 0x11, ANY_COUNTER, {.signals = CONDITIONAL_BRANCHES}, PEBS_NEXT_EVENT},
    COVE_EVENTS,
    {0},
};

/* By perfmon's graniterapids_core.json. 3C/01 is REF_TSC_P, at the TSC's rate. */
const struct intel_event redwood_cove_events[] = {
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x02, ANY_COUNTER, {.clock = CLOCK_BUS_ALONE}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_SHADOWED},
    {0xc4, 0x01, ANY_COUNTER, {.signals = TAKEN_CONDITIONALS}, PEBS_NEXT_EVENT},
    {0xc4, 0x11, ANY_COUNTER, {.signals = CONDITIONAL_BRANCHES}, PEBS_NEXT_EVENT},
    COVE_EVENTS,
    {0},
};

/* By perfmon's arrowlake_lioncove_core.json. Without the second unit mask, C4/01 counts backward branches. */
const struct intel_event lion_cove_events[] = {
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, PMC0_AND_1, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_PRECISE_DISTRIBUTION},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_SHADOWED},
    {0xc4, 0x001, ANY_COUNTER, {.signals = BIT(SIGNAL_TAKEN_BACKWARD)}, PEBS_NEXT_EVENT},
    {0xc4, 0x100, ANY_COUNTER, {.signals = BIT(SIGNAL_TAKEN_FORWARD)}, PEBS_NEXT_EVENT},
    {0xc4, 0x101, ANY_COUNTER, {.signals = TAKEN_CONDITIONALS}, PEBS_NEXT_EVENT},
    {0xc4, 0x111, ANY_COUNTER, {.signals = CONDITIONAL_BRANCHES}, PEBS_NEXT_EVENT},
    COVE_EVENTS,
    {0},
};

const struct intel_event small_core_events[] = {
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_NEXT_EVENT},
    {0xc4, 0x00, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x7e, ANY_COUNTER, {.signals = CONDITIONAL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x7f, ANY_COUNTER, {.signals = BIT(SIGNAL_NOT_TAKEN)}, PEBS_NEXT_EVENT},
    {0xc4, 0x80, ANY_COUNTER, {.signals = TAKEN_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0xbf, ANY_COUNTER, {.signals = BIT(SIGNAL_FAR)}, PEBS_NEXT_EVENT},
    {0xc4, 0xc0, ANY_COUNTER, {.signals = NEAR_TAKEN_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0xdf, ANY_COUNTER, {.signals = BIT(SIGNAL_JUMPS)}, PEBS_NEXT_EVENT},
    {0xc4, 0xeb, ANY_COUNTER, {.signals = INDIRECT_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0xef, ANY_COUNTER, {.signals = BIT(SIGNAL_INDIRECT_JUMPS)}, PEBS_NEXT_EVENT},
    {0xc4, 0xfb, ANY_COUNTER, {.signals = BIT(SIGNAL_INDIRECT_CALLS)}, PEBS_NEXT_EVENT},
    {0xc4, 0xfd, ANY_COUNTER, {.signals = BIT(SIGNAL_CALLS)}, PEBS_NEXT_EVENT},
    {0xc4, 0xf7, ANY_COUNTER, {.signals = BIT(SIGNAL_RETURNS)}, PEBS_NEXT_EVENT},
    {0xc4, 0xf9, ANY_COUNTER, {.signals = ALL_CALLS}, PEBS_NEXT_EVENT},
    {0xc4, 0xfe, ANY_COUNTER, {.signals = TAKEN_CONDITIONALS}, PEBS_NEXT_EVENT},
    {0xd0, 0x21, ANY_COUNTER, {.signals = BIT(SIGNAL_LOCKED)}, PEBS_NEXT_EVENT},
    {0xd0, 0x81, ANY_COUNTER, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT},
    {0xd0, 0x82, ANY_COUNTER, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT},
    {0},
};

/* By perfmon's lists for Panther Lake, whose two cores have a bit for each kind of near branch. */
// clang-format off
#define PANTHER_LAKE_EVENTS \
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT}, \
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT}, \
    {0xc0, 0x00, PMC0_AND_1, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_PRECISE_DISTRIBUTION}, \
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_SHADOWED}, \
    BRANCHES(0x00, ALL_BRANCHES), BRANCHES(0x01, BIT(SIGNAL_TAKEN_BACKWARD)), \
    BRANCHES(0x02, BIT(SIGNAL_TAKEN_FORWARD)), BRANCHES(0x03, TAKEN_CONDITIONALS), \
    BRANCHES(0x04, BIT(SIGNAL_NOT_TAKEN)), BRANCHES(0x07, CONDITIONAL_BRANCHES), \
    BRANCHES(0x08, BIT(SIGNAL_RETURNS)), BRANCHES(0x10, BIT(SIGNAL_INDIRECT_CALLS)), \
    BRANCHES(0x20, BIT(SIGNAL_CALLS)), BRANCHES(0x30, ALL_CALLS), BRANCHES(0x40, BIT(SIGNAL_INDIRECT_JUMPS)), \
    BRANCHES(0x50, INDIRECT_BRANCHES), BRANCHES(0x58, INDIRECT_BRANCHES | BIT(SIGNAL_RETURNS)), \
    BRANCHES(0x80, BIT(SIGNAL_JUMPS)), BRANCHES(0xc0, ALL_JUMPS), BRANCHES(0xfb, NEAR_TAKEN_BRANCHES)
#define BRANCHES(mask, kinds) {0xc4, mask, ANY_COUNTER, {.signals = (kinds)}, PEBS_NEXT_EVENT}
#define ACCESSES(counters) \
    {0xd0, 0x21, counters, {.signals = BIT(SIGNAL_LOCKED)}, PEBS_NEXT_EVENT}, \
    {0xd0, 0x81, counters, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT}, \
    {0xd0, 0x82, counters, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT}
// clang-format on

const struct intel_event cougar_cove_events[] = {
    PANTHER_LAKE_EVENTS, ACCESSES(PMC0_TO_3), BRANCHES(0x100, BIT(SIGNAL_FAR)), FP_EVENTS, {0}};
const struct intel_event darkmont_events[] = {PANTHER_LAKE_EVENTS, ACCESSES(ANY_COUNTER), {0}};

/* A bit for each kind of core. */
enum {
    CORE2 = 1,
    NEHALEM = 2,
    BIG_CORE = 4, /* Sandy Bridge to Skylake */
    SUNNY_COVE = 8,
    LATER_COVES = 16,
    GRACEMONT = 32,
    CRESTMONT = 64,
    SKYMONT = 128,
    LATER_MONTS = CRESTMONT | SKYMONT,
    COVES = SUNNY_COVE | LATER_COVES,
    MONTS = GRACEMONT | LATER_MONTS,
    SINCE_SANDY_BRIDGE = BIG_CORE | COVES | MONTS,
};

/* By Intel's perfmon. On some cores 08/02 is the walks for small pages, which all are here. */
static const struct watched_event {
    unsigned cores;
    uint8_t code, umask;
    enum signal signal;
} watched_events[] = {
    {CORE2 | NEHALEM | SINCE_SANDY_BRIDGE, 0xc5, 0x00, SIGNAL_MISPREDICTS},
    {NEHALEM | BIG_CORE, 0xc5, 0x04, SIGNAL_MISPREDICTS},
    {NEHALEM | BIG_CORE, 0x08, 0x02, SIGNAL_TLB_MISSES},
    {BIG_CORE, 0x08, 0x82, SIGNAL_TLB_MISSES},
    {BIG_CORE | SUNNY_COVE | MONTS, 0x08, 0x0e, SIGNAL_TLB_MISSES},
    {LATER_COVES, 0x12, 0x0e, SIGNAL_TLB_MISSES},
    {SINCE_SANDY_BRIDGE, 0xd0, 0x41, SIGNAL_SPLIT_LOADS},
    {SINCE_SANDY_BRIDGE, 0xd0, 0x42, SIGNAL_SPLIT_STORES},
    {BIG_CORE | COVES | GRACEMONT, 0xd1, 0x08, SIGNAL_L1_MISSES},
    {BIG_CORE | COVES | GRACEMONT, 0xd1, 0x10, SIGNAL_L2_MISSES},
    {BIG_CORE | COVES, 0xd1, 0x20, SIGNAL_L3_MISSES},
    {LATER_MONTS, 0xd1, 0x40, SIGNAL_L1_MISSES},
    {LATER_MONTS, 0xd1, 0x80, SIGNAL_L2_MISSES},
};

/* What metrics need, by Intel's perfmon. The first row that fits counts. The E-cores lose no slot in the
 * front end. */
enum { ANY_MASK = 0xffff };
/* clang-format off */
#define MONT_BACK_END(width) {.signals = BIT(SIGNAL_INSTRUCTIONS), .slots = (width)}
/* clang-format on */
static const struct metric_event {
    unsigned cores;
    uint8_t code;
    uint16_t umask;
    struct source source;
} metric_events[] = {
    {BIG_CORE, 0x0e, 0x01, SLOTS_RETIRING}, /* issued */
    {BIG_CORE | SKYMONT, 0xc2, 0x02, SLOTS_RETIRING},
    {BIG_CORE | COVES, 0x9c, 0x01, SLOTS_FRONT_END},
    {BIG_CORE | SUNNY_COVE, 0x0d, ANY_MASK, {0}}, /* recoveries, and dropped micro-operations */
    {LATER_COVES, 0xad, ANY_MASK, {0}},
    {LATER_COVES, 0xcf, ANY_MASK, {0}}, /* half precision, which QEMU cannot run */
    {COVES, 0xec, 0x02, {.clock = CLOCK_CORE_SHARED}},
    {COVES, 0x3c, 0x08, {.clock = CLOCK_BUS_SHARED}},
    {COVES, 0xa4, 0x01, {.clock = CLOCK_CORE}},
    {GRACEMONT, 0xc2, 0x00, SLOTS_RETIRING},
    {LATER_MONTS, 0x72, 0x00, SLOTS_RETIRING},
    {GRACEMONT, 0x74, 0x00, MONT_BACK_END(5)},
    {SKYMONT, 0x74, 0x00, MONT_BACK_END(8)},
    {SKYMONT, 0xa4, 0x02, MONT_BACK_END(8)},
    {CRESTMONT, 0x74, 0x00, MONT_BACK_END(6)},
    {SKYMONT, 0x9c, 0x01, {0}},
    {MONTS, 0x71, ANY_MASK, {0}},
    {MONTS, 0x73, ANY_MASK, {0}},
    {MONTS, 0x74, ANY_MASK, {0}},
};

static unsigned kind_of(const struct core_type *type)
{
    enum { GRACEMONT_PEBS_FORMAT = 4 };

    if (type->events == small_core_events || type->events == darkmont_events)
        return type->pebs_format == GRACEMONT_PEBS_FORMAT ? GRACEMONT
               : type->fixed & BIT(4)                     ? SKYMONT
                                                          : CRESTMONT;
    if (type->lbr == LBR_ARCHITECTURAL)
        return LATER_COVES;
    if (type->events == icelake_events)
        return SUNNY_COVE;
    if (type->events == nehalem_events)
        return NEHALEM;
    return type->events == core2_events ? CORE2 : type->version ? BIG_CORE : 0;
}

bool intel_is_unknown(const struct cpu *cpu, const struct input *input, struct source *source, uint64_t *code)
{
    const struct intel_counter *counter = cpu->intel.counters;

    while (&counter->input != input)
        counter++;
    if (counter->bit >= INTEL_FIRST_FIXED_BIT || counter->event->counters)
        return false;
    unsigned event = field(counter->select, SELECT_EVENT), kind = kind_of(cpu->type);
    unsigned umask = field(counter->select, SELECT_UMASK2) << 8 | field(counter->select, SELECT_UMASK);
    /* Event 0 selects nothing. */
    if (!event)
        return false;
    /* The tables keep some events to the lowest counters, as a kind's oldest core does. */
    for (const struct intel_event *e = cpu->type->events; e->counters; e++)
        if (e->code == event && e->umask == umask) {
            *source = e->source;
            return false;
        }
    for (const struct watched_event *e = watched_events; e < watched_events + LENGTH(watched_events); e++)
        if (e->cores & kind && e->code == event && e->umask == umask) {
            *source = (struct source){.signals = BIT(e->signal)};
            return false;
        }
    for (const struct metric_event *e = metric_events; e < metric_events + LENGTH(metric_events); e++)
        if (e->cores & kind && e->code == event && (e->umask == umask || e->umask == ANY_MASK)) {
            *source = e->source;
            return false;
        }
    *code = counter->select & (SELECT_EVENT | SELECT_UMASK | SELECT_UMASK2 | SELECT_COMPARATOR);
    return true;
}
