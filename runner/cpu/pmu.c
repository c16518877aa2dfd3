#include "runner/cpu/pmu.h"

#define E_CORE_COUNTERS (LOW_BITS(6) | LOW_BITS(3) << FIRST_FIXED)
#define P_CORE_COUNTERS (LOW_BITS(8) | LOW_BITS(4) << FIRST_FIXED)

uint64_t pmu_counters(const Identity *identity)
{
    uint64_t listed = identity->general_counters | (uint64_t)identity->fixed_counters << FIRST_FIXED;
    /* Leaf 0xA of Alder and Raptor Lake gives only what the E-cores have too. */
    return identity->hybrid && identity->core_type == P_CORE && listed == E_CORE_COUNTERS ? P_CORE_COUNTERS
                                                                                          : listed;
}

uint64_t pmu_counter_mask(const Pmu *pmu, unsigned counter)
{
    return LOW_BITS(
        MIN(counter < FIRST_FIXED ? pmu->identity.counter_width : pmu->identity.fixed_width, 63U));
}

int64_t pmu_signed(const Pmu *pmu, unsigned counter, uint64_t value)
{
    uint64_t mask = pmu_counter_mask(pmu, counter);
    value &= mask;
    return (int64_t)(value > mask / 2 ? value | ~mask : value);
}

uint64_t pmu_preload(const Pmu *pmu, unsigned counter, uint64_t period)
{
    return -(period - pmu->family->overflow_lag) & pmu_counter_mask(pmu, counter);
}

bool pmu_is_free(const Pmu *pmu, unsigned counter)
{
    return counter < NO_COUNTER && (pmu->counters & ~pmu->busy) >> counter & 1;
}

const char *pmu_lacking_field(const Pmu *pmu, uint64_t event)
{
    const Identity *identity = &pmu->identity;
    if (identity->pmu != PMU_INTEL)
        return NULL;
    if (event & SELECT_UMASK2 && !identity->umask2)
        return "umask2";
    return event & SELECT_EQUAL && !identity->equal ? "eq" : NULL;
}

bool pmu_sees_own_thread(const Slot *slot, Who whose, unsigned ring, bool sibling_active)
{
    (void)sibling_active;
    return whose == SELF && slot->event & (ring ? SELECT_USER : SELECT_KERNEL);
}
