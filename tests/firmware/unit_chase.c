#include "runner/measure/chase.h"
#include "tests/firmware/expect.h"

/* 48 KiB, 2 MiB and 36 MiB in leaf 4, after an instruction cache of 32 KiB; a TLB of 3,072 entries. */
static Leaf intel(uint32_t leaf, uint32_t subleaf)
{
    static const Leaf caches[] = {{0x22, 7U << 22 | 63, 63, 0},
                                  {0x21, 11U << 22 | 63, 63, 0},
                                  {0x43, 15U << 22 | 63, 2047, 0},
                                  {0x63, 11U << 22 | 63, 49151, 0}};
    if (leaf == 4 && subleaf < LENGTH(caches))
        return caches[subleaf];
    if (leaf == 0x18 && subleaf == 2)
        return (Leaf){0, 12 << 16, 256, 3};
    return (Leaf){.eax = leaf ? 0 : 0x20};
}

/* 64 KiB and 512 KiB in the old leaves, and no third level. */
static Leaf old_amd(uint32_t leaf, uint32_t subleaf)
{
    (void)subleaf;
    if (leaf == 0x80000000)
        return (Leaf){.eax = 0x80000008};
    return (Leaf){.ecx = leaf == 0x80000005 ? 64U << 24 : leaf == 0x80000006 ? 512U << 16 : 0};
}

int main(void)
{
    EXPECT(chase_length(CHASE_L1, intel) == 256);
    EXPECT(chase_length(CHASE_L2, intel) == 4096);
    EXPECT(chase_length(CHASE_L3, intel) == 131072);
    EXPECT(chase_length(CHASE_MEMORY, intel) == 4194304);
    EXPECT(chase_length(CHASE_PAGES, intel) == 16384);
    EXPECT(chase_length(CHASE_L2, old_amd) == 4096);
    EXPECT(chase_length(CHASE_L3, old_amd) == 0);
    EXPECT(chase_length(CHASE_MEMORY, old_amd) == 32768);
    return 0;
}
