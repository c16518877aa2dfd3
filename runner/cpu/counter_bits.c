/* The addresses are those of Linux's arch/x86/include/asm/msr-index.h. */
#include "runner/cpu/counter_bits.h"

#define MSR_DEBUG_CONTROL 0x1d9U
#define MSR_FIXED_CONTROL 0x38dU

#define FREEZE_ON_PMI  BIT(12)
#define FIXED_FIELD    (LOW_BITS(4) | BIT(32))
#define MOST_FIXED     8
#define MOST_NETBURST  18
#define FIRST_FREEZING 4 /* the version from which a freeze leaves GLOBAL_CTRL as it is */

/* `count` counters, from `first` on, each with an MSR of its own. */
static const struct {
    PmuKind kind;
    uint32_t base;
    unsigned stride, first, count;
} arrays[] = {
    {PMU_INTEL, 0xc1, 1, 0, 10},                     /* IA32_PMCn */
    {PMU_INTEL, 0x186, 1, 0, 10},                    /* IA32_PERFEVTSELn */
    {PMU_INTEL, 0x4c1, 1, 0, 10},                    /* IA32_A_PMCn */
    {PMU_INTEL, 0x309, 1, FIRST_FIXED, MOST_FIXED},  /* IA32_FIXED_CTRn */
    {PMU_INTEL, 0x1900, 4, 0, FIRST_FIXED},          /* IA32_PMC_V6_GPn_CTR */
    {PMU_INTEL, 0x1901, 4, 0, FIRST_FIXED},          /* IA32_PMC_V6_GPn_CFG_A */
    {PMU_INTEL, 0x1903, 4, 0, FIRST_FIXED},          /* IA32_PMC_V6_GPn_CFG_C */
    {PMU_INTEL, 0x1983, 4, FIRST_FIXED, MOST_FIXED}, /* IA32_PMC_V6_FXn_CFG_C */
    {PMU_INTEL, 0x1980, 4, FIRST_FIXED, MOST_FIXED}, /* IA32_PMC_V6_FXn_CTR */
    {PMU_NETBURST, 0x300, 1, 0, MOST_NETBURST},      /* the counters */
    {PMU_NETBURST, 0x360, 1, 0, MOST_NETBURST},      /* their CCCRs */
    {PMU_AMD, 0xc0010000, 1, 0, 4},                  /* K7_EVNTSELn */
    {PMU_AMD, 0xc0010004, 1, 0, 4},                  /* K7_PERFCTRn */
    {PMU_AMD, 0xc0010200, 2, 0, 6},                  /* F15H_PERF_CTLn */
    {PMU_AMD, 0xc0010201, 2, 0, 6},                  /* F15H_PERF_CTRn */
};

/* MSRs with one bit for each counter. */
typedef struct {
    PmuKind kind;
    uint32_t msr;
    bool is_status;
} Bitmap;

static const Bitmap bitmaps[] = {
    {PMU_INTEL, 0x38e, true},     /* GLOBAL_STATUS */
    {PMU_INTEL, 0x38f, false},    /* GLOBAL_CTRL */
    {PMU_INTEL, 0x390, true},     /* GLOBAL_STATUS_RESET */
    {PMU_INTEL, 0x391, true},     /* GLOBAL_STATUS_SET */
    {PMU_INTEL, 0x392, true},     /* GLOBAL_INUSE */
    {PMU_INTEL, 0x3f1, false},    /* PEBS_ENABLE */
    {PMU_AMD, 0xc0000300, true},  /* GLOBAL_STATUS */
    {PMU_AMD, 0xc0000301, false}, /* GLOBAL_CTL */
    {PMU_AMD, 0xc0000302, true},  /* GLOBAL_STATUS_CLR */
    {PMU_AMD, 0xc0000303, true},  /* GLOBAL_STATUS_SET */
};

static PmuKind layout(const Pmu *pmu)
{
    return pmu->identity.pmu == PMU_ZHAOXIN ? PMU_INTEL : pmu->identity.pmu;
}

static const Bitmap *find_bitmap(const Pmu *pmu, uint32_t msr)
{
    for (const Bitmap *each = bitmaps; each < bitmaps + LENGTH(bitmaps); each++)
        if (each->kind == layout(pmu) && each->msr == msr)
            return each;
    return NULL;
}

static bool is_own_msr(const Pmu *pmu, uint64_t counters, uint32_t msr)
{
    for (size_t i = 0; i < LENGTH(arrays); i++) {
        uint32_t offset = msr - arrays[i].base, index = offset / arrays[i].stride;
        if (arrays[i].kind == layout(pmu) && !(offset % arrays[i].stride) && index < arrays[i].count)
            return counters & BIT(arrays[i].first + index);
    }
    for (unsigned counter = 0; counter < LENGTH(pmu->busy_escrs); counter++)
        if (counters & BIT(counter) && msr && pmu->busy_escrs[counter] == msr)
            return true;
    return false;
}

static uint64_t fixed_fields(uint64_t counters)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < MOST_FIXED; i++)
        bits |= counters & BIT(FIRST_FIXED + i) ? FIXED_FIELD << 4 * i : 0;
    return bits;
}

uint64_t counter_bits(const Pmu *pmu, uint64_t counters, uint32_t msr)
{
    if (is_own_msr(pmu, counters, msr))
        return UINT64_MAX;
    if (find_bitmap(pmu, msr))
        return counters;
    if (layout(pmu) != PMU_INTEL || !counters)
        return 0;
    /* The older freeze clears all of GLOBAL_CTRL (SDM volume 3, Freezing LBR and Performance Counters on
     * PMI). */
    if (msr == MSR_DEBUG_CONTROL)
        return pmu->identity.pmu_version < FIRST_FREEZING ? FREEZE_ON_PMI : 0;
    return msr == MSR_FIXED_CONTROL ? fixed_fields(counters) : 0;
}

bool counter_is_status(const Pmu *pmu, uint32_t msr)
{
    const Bitmap *bitmap = find_bitmap(pmu, msr);
    return bitmap && bitmap->is_status;
}
