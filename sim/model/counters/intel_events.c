/* The events that each kind of Intel core has. */
#include "model/chip/profile.h"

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
    {0xd0, 0x81, ANY_COUNTER, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT},
    {0xd0, 0x82, ANY_COUNTER, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT},
    {0},
};
