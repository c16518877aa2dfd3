/* Which bits a script must leave to the firmware. HP's ProLiants hold general counter 0 and fixed 1 and 2. */
#include "runner/cpu/counter_bits.h"
#include "tests/firmware/expect.h"

#define PROLIANT (BIT(0) | BIT(FIRST_FIXED + 1) | BIT(FIRST_FIXED + 2))

static bool owns(const Pmu *pmu, uint64_t counters, uint32_t msr)
{
    return counter_bits(pmu, counters, msr) == UINT64_MAX;
}

static void intel(PmuKind kind)
{
    Pmu pmu = {.identity = {.pmu = kind, .pmu_version = 3}};
    const uint32_t own[] = {0xc1, 0x186, 0x4c1, 0x30a, 0x30b, 0x1900, 0x1901, 0x1984};
    const uint32_t others[] = {0, 0xc2, 0x187, 0x4c2, 0x309, 0x1902, 0x1904, 0x1980, 0x600, 0xc0010000};
    for (size_t i = 0; i < LENGTH(own); i++)
        EXPECT(owns(&pmu, PROLIANT, own[i]) && !counter_bits(&pmu, 0, own[i]));
    for (size_t i = 0; i < LENGTH(others); i++)
        EXPECT(!counter_bits(&pmu, PROLIANT, others[i]));
    EXPECT(counter_bits(&pmu, PROLIANT, 0x38d) == 0x11000000ff0);
    EXPECT(counter_bits(&pmu, PROLIANT, 0x38f) == PROLIANT && !counter_is_status(&pmu, 0x38f));
    EXPECT(counter_bits(&pmu, PROLIANT, 0x390) == PROLIANT && counter_is_status(&pmu, 0x390));
    EXPECT(counter_bits(&pmu, PROLIANT, 0x1d9) == BIT(12) && !counter_bits(&pmu, 0, 0x1d9));
    pmu.identity.pmu_version = 4;
    EXPECT(!counter_bits(&pmu, PROLIANT, 0x1d9));
}

static void amd(void)
{
    Pmu pmu = {.identity.pmu = PMU_AMD};
    EXPECT(owns(&pmu, BIT(1), 0xc0010001) && owns(&pmu, BIT(1), 0xc0010005));
    EXPECT(owns(&pmu, BIT(1), 0xc0010202) && owns(&pmu, BIT(1), 0xc0010203));
    EXPECT(!counter_bits(&pmu, BIT(1), 0xc0010201) && !counter_bits(&pmu, BIT(4), 0xc0010004));
    EXPECT(counter_bits(&pmu, BIT(1), 0xc0000301) == BIT(1) && counter_is_status(&pmu, 0xc0000302));
}

static void netburst(void)
{
    Pmu pmu = {.identity.pmu = PMU_NETBURST, .busy_escrs[3] = 0x3a3};
    EXPECT(owns(&pmu, BIT(3), 0x303) && owns(&pmu, BIT(3), 0x363) && owns(&pmu, BIT(3), 0x3a3));
    EXPECT(!counter_bits(&pmu, BIT(3), 0x3a2) && !counter_bits(&pmu, BIT(3), 0x3f1));
}

int main(void)
{
    intel(PMU_INTEL);
    intel(PMU_ZHAOXIN);
    amd();
    netburst();
}
