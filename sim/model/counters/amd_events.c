#include "model/counters/amd_events.h"

#include "model/core/erratum.h"
#include "model/counters/slots.h"

#define SELECT_COMPARATOR (BIT(18) | BITS(31, 23))
#define MERGE             AMD_SELECT_EVENT

enum { FLOPS_EVENT = 0x03, OPS_BY_WIDTH = 0x08, OPS_BY_TYPE = 0x0a, PACKED_OPS_BY_TYPE = 0x0c };
enum { MISPREDICTED_BRANCHES = 0xc3, SPEC_LOCK_MAP_COMMITS = 0x825 };

enum generation { K10, ZEN1, ZEN2, ZEN3, ZEN4, ZEN5, GENERATIONS };

static const char *const profile_names[GENERATIONS] = {"k10",   "zen1",       "zen2 rome",
                                                       "milan", "zen4 genoa", "zen5"};

static const struct event {
    enum generation since;
    uint64_t code; /* as in a select */
    struct source source;
} events[] = {
    {K10, 0x76, {.clock = CLOCK_CORE}},
    {K10, 0xc0, {.signals = BIT(SIGNAL_INSTRUCTIONS)}},
    {K10, 0xc2, {.signals = ALL_BRANCHES}},
    {K10, 0xc4, {.signals = TAKEN_BRANCHES}},
    {K10, 0xc6, {.signals = BIT(SIGNAL_FAR)}},
    {K10, 0xc8, {.signals = BIT(SIGNAL_RETURNS)}},
    {ZEN1, 0xd1, {.signals = CONDITIONAL_BRANCHES}},
    {ZEN2, 0x2b, {.signals = BIT(SIGNAL_SMIS)}},
    {ZEN1, MERGE, {0}},
    {ZEN2, 0x1022, {0}}, /* the witness of erratum 1291 */
    {ZEN1, 0x1000001cf, {.signals = BIT(SIGNAL_TAGGED_OPS)}},
    {ZEN3, 0x02cb, {.signals = BIT(SIGNAL_MMX)}},
    {ZEN3, 0xffaa, {.signals = BIT(SIGNAL_OPS)}}, /* dispatched, from every source */
    {ZEN4, 0xc1, SLOTS_RETIRING},
    {ZEN4, 0x07aa, SLOTS_RETIRING}, /* dispatched */
    {ZEN4, 0x1000001a0, SLOTS_FRONT_END},
    {ZEN5, 0x100001ea0, SLOTS_BACK_END(8)},
    {ZEN4, 0x100001ea0, SLOTS_BACK_END(6)},
    {ZEN4, 0x1000060a0, {0}},                             /* the slots that the sibling took */
    {ZEN4, 0x1000000c2, {.signals = BIT(SIGNAL_CPUIDS)}}, /* ex_ret_ucode_ops */
    {ZEN4, 0x20000038f, {.signals = TAKEN_BRANCHES}},     /* op_cache_hit_miss: the hits */
    {ZEN4, 0x20000078f, {.signals = TAKEN_BRANCHES}},     /* and the accesses */
};

#define ALL_TYPES  LOW_BITS(FP_TYPES)
#define ALL_WIDTHS LOW_BITS(FP_WIDTHS)
#define SCALARS    (BIT(SCALAR_DOUBLE) | BIT(SCALAR_SINGLE))
#define PACKED_128 (BIT(DOUBLE_128) | BIT(SINGLE_128))
#define PACKED_256 (BIT(DOUBLE_256) | BIT(SINGLE_256))

/* In the events by type, each half of the unit mask is one of these numbers. */
static const uint16_t numbered_types[16] = {
    [0x1] = BIT(FP_ADD),    [0x2] = BIT(FP_SUBTRACT), [0x3] = BIT(FP_MULTIPLY), [0x4] = BIT(FP_MULTIPLY_ADD),
    [0x5] = BIT(FP_DIVIDE), [0x6] = BIT(FP_ROOT),     [0x7] = BIT(FP_COMPARE),  [0x8] = BIT(FP_CONVERT),
    [0x9] = BIT(FP_BLEND),  [0xb] = BIT(FP_SHUFFLE),  [0xd] = BIT(FP_LOGICAL),  [0xe] = BIT(FP_OTHER),
    [0xf] = ALL_TYPES,
};

static enum generation generation_of(const struct profile *profile)
{
    enum generation generation = GENERATIONS - 1;

    while (generation > K10 && !erratum_lists(profile_names[generation], profile->name))
        generation--;
    return generation;
}

static void add_ops(struct source *source, unsigned widths, unsigned types)
{
    for (unsigned width = 0; width < FP_WIDTHS; width++)
        source->ops[width] |= widths & BIT(width) ? types : 0;
}

/* Bits 0 to 3 of the mask are kinds of arithmetic. On Zen 5, bits 7 to 5 are the number of a format. On the
 * first Zen, bits 0 to 3 are for single precision and bits 4 to 7 for double. */
static void add_flops(struct source *source, enum generation generation, unsigned umask)
{
    static const uint16_t types[] = {BIT(FP_ADD) | BIT(FP_SUBTRACT), BIT(FP_MULTIPLY),
                                     BIT(FP_DIVIDE) | BIT(FP_ROOT), BIT(FP_MULTIPLY_ADD)};
    /* Format 1 is bfloat16, which QEMU does not run. */
    static const uint8_t formats[8] = {ALL_WIDTHS,         0,
                                       BIT(SCALAR_SINGLE), BIT(SINGLE_128) | BIT(SINGLE_256),
                                       BIT(SCALAR_DOUBLE), BIT(DOUBLE_128) | BIT(DOUBLE_256)};
    unsigned format = generation >= ZEN5 ? field(umask, BITS(7, 5)) : 0, kinds = field(umask, BITS(3, 0));

    source->weight = FLOPS;
    for (unsigned bit = 0; bit < LENGTH(types); bit++)
        if (generation == ZEN1)
            add_ops(source,
                    (kinds & BIT(bit) ? formats[2] | formats[3] : 0) |
                        (umask & BIT(4 + bit) ? formats[4] | formats[5] : 0),
                    types[bit]);
        else if (kinds & BIT(bit))
            add_ops(source, formats[format], types[bit]);
}

static bool find_ops(struct source *source, uint64_t event, unsigned umask)
{
    enum { SCALAR_BIT = 4, BIT_128 = 8, BIT_256 = 16 };
    unsigned low = numbered_types[umask % 16], high = numbered_types[umask / 16];

    switch (event) {
    case OPS_BY_WIDTH:
        add_ops(source,
                (umask & SCALAR_BIT ? SCALARS : 0) | (umask & BIT_128 ? PACKED_128 : 0) |
                    (umask & BIT_256 ? PACKED_256 : 0),
                ALL_TYPES);
        /* The lowest bits are for x87 and MMX. */
        return umask >= SCALAR_BIT;
    case OPS_BY_TYPE:
        add_ops(source, SCALARS, low);
        add_ops(source, PACKED_128 | PACKED_256, high);
        return low || high;
    case PACKED_OPS_BY_TYPE:
        add_ops(source, PACKED_128, low);
        add_ops(source, PACKED_256, high);
        return low || high;
    default:
        return false;
    }
}

bool amd_event(const struct cpu *cpu, uint64_t select, struct source *source)
{
    enum generation generation = generation_of(cpu->config->profile);
    unsigned umask = field(select, AMD_SELECT_UMASK);

    *source = (struct source){0};
    for (const struct event *e = events; e < events + LENGTH(events); e++)
        if (e->code == (select & AMD_SELECT_CODE) && generation >= e->since) {
            *source = e->source;
            return true;
        }
    if (generation >= ZEN1 && (select & AMD_SELECT_CODE) == SPEC_LOCK_MAP_COMMITS)
        return true; /* it counts only by the erratum SpecLockMap */
    if (generation >= ZEN1 && (select & AMD_SELECT_EVENT) == FLOPS_EVENT) {
        add_flops(source, generation, umask);
        return true;
    }
    return generation >= ZEN4 && find_ops(source, select & AMD_SELECT_EVENT, umask);
}

bool amd_is_merge(const struct cpu *cpu, uint64_t select)
{
    return (select & AMD_SELECT_EVENT) == MERGE && generation_of(cpu->config->profile) >= ZEN1;
}

bool amd_joins_nops(const struct profile *profile)
{
    return generation_of(profile) == ZEN4;
}

bool amd_is_unknown(const struct cpu *cpu, const struct input *input, struct source *source, uint64_t *code)
{
    const struct amd_counter *counter = cpu->amd.counters;

    while (&counter->input != input)
        counter++;
    if (counter->is_modelled || !(counter->select & AMD_SELECT_CODE))
        return false;
    if ((counter->select & AMD_SELECT_CODE) == MISPREDICTED_BRANCHES) {
        source->signals = BIT(SIGNAL_MISPREDICTS);
        return false;
    }
    *code = counter->select & (AMD_SELECT_CODE | SELECT_COMPARATOR);
    return true;
}
