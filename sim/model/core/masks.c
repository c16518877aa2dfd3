#include "model/core/masks.h"

/*
 * The masks of a named chip were probed by Oracle for VirtualBox (src/VBox/VMM/VMMR3/cpus). The filters of
 * the other cores follow the tables intel_*_extra_regs in Linux's arch/x86/events/intel/core.c.
 */

enum {
    SELECT0 = 0x186,
    OFFCORE_RSP_0 = 0x1a6,
    OFFCORE_RSP_1 = 0x1a7,
    LBR_SELECT = 0x1c8,
    LBR_TOS = 0x1c9,
    DEBUGCTL = 0x1d9,
    GLOBAL_CTRL = 0x38f,
    GLOBAL_OVF_CTRL = 0x390,
    PEBS_ENABLE = 0x3f1,
    PEBS_LD_LAT = 0x3f6,
    PEBS_FRONTEND = 0x3f7,
    SNOOP_RSP_0 = 0x1328,
    SNOOP_RSP_1 = 0x1329,
};
enum { P4_COUNTER0 = 0x300, P4_CCCR0 = 0x360, P4_PEBS_MATRIX_VERT = 0x3f2 };

#define AMD_LEGACY_SELECT0 0xc0010000U
#define AMD_SELECT(n)      (0xc0010200U + 2 * (n))
#define AMD_IBS_OP_CTL     0xc0011033U

// clang-format off
#define ONLY(msr, count, bits)  {msr, count, 0, ~(uint64_t)(bits), false}
#define KEEPS(msr, count, bits) {msr, count, ~(uint64_t)(bits), 0, false}
#define FILTER(msr, bits)       {msr, 1, 0, ~(uint64_t)(bits), true}
#define OFFCORE(bits)           FILTER(OFFCORE_RSP_0, bits), FILTER(OFFCORE_RSP_1, bits)
#define LOAD_LATENCY            {PEBS_LD_LAT, 1, BITS(63, 16), 0, true}
/* An ESCR keeps only the bits that its own events need. */
#define ESCRS(msr, count, bits) {msr, count, ~((bits) | BIT(31)), BIT(31), false}
#define ABSENT_ESCR(msr)        {msr, 1, ~BIT(31), BIT(31), true}
#define AMD_DEBUGCTL            {DEBUGCTL, 1, BITS(63, 7), BIT(6), false}
// clang-format on

/* A select's bits, without pin control; and those for transactions. */
#define SELECT_BITS (LOW_BITS(32) & ~BIT(19))
#define IN_TX       BIT(32)
#define IN_TXCP     BIT(33)
/* PEBS and load latency on counters 0 to 3, and precise stores. */
#define PEBS_BITS     (BITS(35, 32) | BITS(3, 0))
#define PRECISE_STORE BIT(63)

#define AMD_SELECT_BITS (BITS(41, 40) | (LOW_BITS(36) & ~BIT(21)))

/* Pentium 4, F-4-3. */
const struct msr_mask prescott_masks[] = {
    ONLY(DEBUGCTL, 1, BITS(6, 0)),
    KEEPS(P4_COUNTER0, 18, LOW_BITS(40)),
    KEEPS(P4_CCCR0, 12, BITS(31, 12)),
    KEEPS(P4_CCCR0 + 12, 1, BITS(31, 11)),
    KEEPS(P4_CCCR0 + 13, 2, BITS(31, 12)),
    KEEPS(P4_CCCR0 + 15, 1, BITS(31, 11)),
    KEEPS(P4_CCCR0 + 16, 2, BITS(31, 8)),
    ESCRS(0x3a0, 2, 0x7fffffff), /* BSU */
    ESCRS(0x3a2, 2, 0x3fffffff), /* FSB */
    ESCRS(0x3a4, 4, 0x7fffffff), /* FIRM, FLAME */
    ESCRS(0x3a8, 2, 0x1e01fe0f), /* DAC */
    ESCRS(0x3aa, 6, 0x7fffffff), /* MOB, PMH, SAAT */
    ESCRS(0x3b0, 2, 0x0e3ffe0f), /* U2L */
    ESCRS(0x3b2, 2, 0x1e03ffff), /* BPU */
    ESCRS(0x3b4, 2, 0x0e01fe0f), /* IS */
    ESCRS(0x3b6, 2, 0x70000e1f), /* ITLB */
    ESCRS(0x3b8, 2, 0x0e01fe0f), /* CRU 0 and 1 */
    ABSENT_ESCR(0x3ba),          /* IQ */
    ABSENT_ESCR(0x3bb),
    ESCRS(0x3bc, 3, 0x7fffffff), /* RAT, SSU */
    ESCRS(0x3c0, 2, 0x1e007e1f), /* MS */
    ESCRS(0x3c2, 2, 0x0e01fe0f), /* TBPU */
    ESCRS(0x3c4, 2, 0x1e07fe0f), /* TC */
    ESCRS(0x3c8, 2, 0x0e01fe0f), /* IX */
    ESCRS(0x3ca, 2, 0x0ffffe0f), /* ALF */
    ESCRS(0x3cc, 2, 0x1e0ffe0f), /* CRU 2 and 3 */
    ESCRS(0x3e0, 2, 0x0e00fe0f), /* CRU 4 and 5 */
    KEEPS(PEBS_ENABLE, 1, LOW_BITS(27)),
    {P4_PEBS_MATRIX_VERT, 1, BITS(63, 13), 0, true},
    {0},
};

/* Xeon X5482, 6-17-6. GLOBAL_OVF_CTRL is that of the Core 2 X6800. */
const struct msr_mask penryn_masks[] = {
    ONLY(DEBUGCTL, 1, 0x5fc3),
    ONLY(GLOBAL_CTRL, 1, UINT64_MAX),
    ONLY(GLOBAL_OVF_CTRL, 1, UINT64_MAX),
    KEEPS(PEBS_ENABLE, 1, BIT(0)),
    {0},
};

const struct msr_mask nehalem_masks[] = {
    FILTER(OFFCORE_RSP_0, 0xffff),
    LOAD_LATENCY,
    ONLY(PEBS_ENABLE, 1, PEBS_BITS),
    {0},
};

/* Core i7-2635QM and i7-3960X, and of Ivy Bridge the i5-3570 and i7-3820QM. */
const struct msr_mask sandybridge_masks[] = {
    ONLY(SELECT0, 8, SELECT_BITS),
    OFFCORE(0x3fffff8fff),
    ONLY(LBR_SELECT, 1, LOW_BITS(9)),
    ONLY(LBR_TOS, 1, LOW_BITS(4)),
    ONLY(DEBUGCTL, 1, 0x7fc3),
    ONLY(PEBS_ENABLE, 1, PEBS_BITS | PRECISE_STORE),
    LOAD_LATENCY,
    {0},
};

/* What its two neighbours agree on. */
const struct msr_mask haswell_masks[] = {
    ONLY(SELECT0, 8, SELECT_BITS),
    OFFCORE(0x3fffff8fff),
    ONLY(LBR_TOS, 1, LOW_BITS(4)),
    ONLY(DEBUGCTL, 1, 0x7fc3),
    ONLY(PEBS_ENABLE, 1, PEBS_BITS),
    LOAD_LATENCY,
    {0},
};

/* The first row that fits applies. Counters 4 to 7, which were not probed, are taken to be like counter 0. */
#define WITH_TRANSACTIONS                                                                                    \
    ONLY(SELECT0 + 2, 1, SELECT_BITS | IN_TX | IN_TXCP), ONLY(SELECT0, 8, SELECT_BITS | IN_TX),              \
        ONLY(LBR_SELECT, 1, LOW_BITS(10)), ONLY(DEBUGCTL, 1, 0xffc3), ONLY(PEBS_ENABLE, 1, PEBS_BITS),       \
        LOAD_LATENCY

/* Core i7-5600U. */
const struct msr_mask broadwell_masks[] = {
    WITH_TRANSACTIONS,
    OFFCORE(0x3fffff8fff),
    ONLY(LBR_TOS, 1, LOW_BITS(4)),
    {0},
};

/* Core i7-6700K. */
const struct msr_mask skylake_masks[] = {
    WITH_TRANSACTIONS,
    OFFCORE(0x3fffff9fff),
    ONLY(LBR_TOS, 1, LOW_BITS(5)),
    FILTER(PEBS_FRONTEND, 0x7fff17),
    {0},
};

const struct msr_mask icelake_masks[] = {
    OFFCORE(0x3fffffbfff), LOAD_LATENCY, FILTER(PEBS_FRONTEND, 0x7fff17), {0}};
const struct msr_mask golden_cove_masks[] = {
    OFFCORE(0x3fffffffff), LOAD_LATENCY, FILTER(PEBS_FRONTEND, 0x7fff1f), {0}};
const struct msr_mask lion_cove_masks[] = {
    OFFCORE(0xfffffffffff), LOAD_LATENCY, FILTER(PEBS_FRONTEND, 0x7fff1f), {0}};

/* Intel's list has events with bits 47:46, which Linux leaves out. */
const struct msr_mask gracemont_masks[] = {OFFCORE(0xc03fffffffff), LOAD_LATENCY, {0}};

const struct msr_mask crestmont_masks[] = {
    FILTER(OFFCORE_RSP_0, 0x800ff3ffffffffff), FILTER(OFFCORE_RSP_1, 0xff3ffffffffff), LOAD_LATENCY,
    FILTER(SNOOP_RSP_0, UINT64_MAX),           FILTER(SNOOP_RSP_1, UINT64_MAX),        {0},
};

/* Opteron 2384 and Phenom II X6 1100T. */
const struct msr_mask k10_masks[] = {AMD_DEBUGCTL, KEEPS(AMD_LEGACY_SELECT0, 4, AMD_SELECT_BITS), {0}};

/* Hygon C86 7185, whose core is the Zen before this one. */
const struct msr_mask zen2_masks[] = {
    AMD_DEBUGCTL,
    KEEPS(AMD_LEGACY_SELECT0, 4, AMD_SELECT_BITS),
    KEEPS(AMD_SELECT(0), 1, AMD_SELECT_BITS),
    KEEPS(AMD_SELECT(1), 1, AMD_SELECT_BITS),
    KEEPS(AMD_SELECT(2), 1, AMD_SELECT_BITS),
    KEEPS(AMD_SELECT(3), 1, AMD_SELECT_BITS),
    KEEPS(AMD_SELECT(4), 1, AMD_SELECT_BITS),
    KEEPS(AMD_SELECT(5), 1, AMD_SELECT_BITS),
    KEEPS(AMD_IBS_OP_CTL, 1, 0x07ffffff07feffff),
    {0},
};

_Static_assert(LENGTH(prescott_masks) <= MAX_MASK_ROWS, "the longest table has room for its inert registers");

static const struct msr_mask *mask_of(const struct cpu *cpu, uint32_t msr)
{
    for (const struct msr_mask *mask = cpu->type->masks; mask && mask->count; mask++)
        if (msr - mask->first < mask->count)
            return mask;
    return NULL;
}

bool masks_allow(const struct cpu *cpu, uint32_t msr, uint64_t value, uint64_t defined)
{
    const struct msr_mask *mask = mask_of(cpu, msr);
    return !(value & (mask ? mask->faulting : ~defined));
}

uint64_t masks_kept(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    const struct msr_mask *mask = mask_of(cpu, msr);
    return mask ? value & ~mask->ignored : value;
}

bool masks_is_filter(uint32_t msr)
{
    return msr == OFFCORE_RSP_0 || msr == OFFCORE_RSP_1 || msr == PEBS_LD_LAT || msr == PEBS_FRONTEND ||
           msr == SNOOP_RSP_0 || msr == SNOOP_RSP_1;
}

uint64_t *masks_inert(const struct cpu *cpu, uint32_t msr)
{
    const struct msr_mask *mask = mask_of(cpu, msr);
    return mask && mask->is_inert ? (uint64_t *)&cpu->inert[mask - cpu->type->masks] : NULL;
}
