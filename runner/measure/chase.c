/* The leaves' layouts are those of Linux's tools/arch/x86/kcpuid/cpuid.csv. */
#include "runner/measure/chase.h"

#include "runner/machine.h"

#define EXTENDED     0x80000000
#define LINE_SIZE    64
#define LARGEST_SIZE BIT(30)
/* A chase that is to miss a cache is at least this many times as large. */
#define EXCESS 4
/* Six areas of 1 MiB (host/pmuvet/plan/snippets.py). */
#define SNIPPET_SIZE (6 * BIT(20))
/* For chips that give their TLBs only as leaf 2's descriptors, none of which has more. */
#define USUAL_TLB_ENTRIES 2048

enum { MOST_SUBLEAVES = 32, INSTRUCTION_TYPE = 2 };

static Leaf leaf_or_nothing(LeafReader read, uint32_t leaf, uint32_t subleaf)
{
    return leaf <= read(leaf & EXTENDED, 0).eax ? read(leaf, subleaf) : (Leaf){0};
}

static uint64_t described_size(LeafReader read, uint32_t leaf, unsigned level)
{
    for (uint32_t i = 0; i < MOST_SUBLEAVES; i++) {
        Leaf cache = leaf_or_nothing(read, leaf, i);
        if (!field(cache.eax, 4, 0))
            break;
        if (field(cache.eax, 4, 0) != INSTRUCTION_TYPE && field(cache.eax, 7, 5) == level)
            return (field(cache.ebx, 31, 22) + 1ULL) * (field(cache.ebx, 21, 12) + 1) *
                   (field(cache.ebx, 11, 0) + 1) * (cache.ecx + 1ULL);
    }
    return 0;
}

static uint64_t cache_lines(LeafReader read, unsigned level)
{
    Leaf first = leaf_or_nothing(read, EXTENDED + 5, 0), outer = leaf_or_nothing(read, EXTENDED + 6, 0);
    const uint64_t kib[] = {0, field(first.ecx, 31, 24), field(outer.ecx, 31, 16),
                            512ULL * field(outer.edx, 31, 18)};
    uint64_t size = described_size(read, 4, level);
    if (!size)
        size = described_size(read, EXTENDED + 0x1d, level);
    return (size ? size : 1024 * kib[level]) / LINE_SIZE;
}

static uint64_t tlb_entries(LeafReader read)
{
    uint64_t most = MAX(field(leaf_or_nothing(read, EXTENDED + 6, 0).ebx, 27, 16), USUAL_TLB_ENTRIES);
    for (uint32_t i = 0; i < MOST_SUBLEAVES; i++) {
        Leaf tlb = leaf_or_nothing(read, 0x18, i);
        if (field(tlb.edx, 4, 0))
            most = MAX(most, (uint64_t)field(tlb.ebx, 31, 16) * tlb.ecx);
    }
    return most;
}

/* The least power of two that is well beyond `inner`, unless that is over half of `outer`. */
static uint64_t between(uint64_t inner, uint64_t outer)
{
    uint64_t length = 1;
    while (length < EXCESS * inner)
        length *= 2;
    return inner && 2 * length <= outer ? length : 0;
}

uint64_t chase_length(Chase chase, LeafReader read)
{
    uint64_t l1 = cache_lines(read, 1), l2 = cache_lines(read, 2), l3 = cache_lines(read, 3);
    switch (chase) {
    case CHASE_L1:
        return between(l1 / EXCESS / EXCESS, l1);
    case CHASE_L2:
        return between(l1, l2);
    case CHASE_L3:
        return between(l2, l3);
    case CHASE_MEMORY:
        return between(MAX(l2, l3), 2 * LARGEST_SIZE / LINE_SIZE);
    default:
        return between(tlb_entries(read), 2 * LARGEST_SIZE / PAGE_SIZE);
    }
}

/* The last two words of a kernel that asks for memory. The mask is for a chase's index. */
typedef struct {
    uint64_t address, mask;
} Memory;

Chase chase_of(const Kernel *kernel)
{
    Chase chase = field(kernel->flags, KERNEL_CHASE_SHIFT + 2, KERNEL_CHASE_SHIFT);
    return chase < CHASES && kernel->map >= sizeof *kernel + sizeof(Memory) ? chase : NO_CHASE;
}

uint32_t chase_code_end(const Kernel *kernel)
{
    return kernel->map - (chase_of(kernel) ? sizeof(Memory) : 0);
}

static Memory allocate(Chase chase)
{
    if (chase == SNIPPET_AREAS)
        return (Memory){.address = machine_map_small_pages(SNIPPET_SIZE)};
    uint64_t length = chase_length(chase, cpuid);
    uint64_t stride = chase == CHASE_PAGES ? PAGE_SIZE + LINE_SIZE : LINE_SIZE;
    return (Memory){length ? machine_map_small_pages(length * stride) : 0, length - 1};
}

bool chase_prepare(const Kernel *kernel)
{
    static Memory memories[CHASES];
    static bool tried[CHASES];
    Chase chase = chase_of(kernel);
    if (chase == NO_CHASE)
        return true;
    if (!tried[chase])
        memories[chase] = allocate(chase);
    tried[chase] = true;
    if (memories[chase].address)
        __builtin_memcpy((void *)kernel_at(kernel, chase_code_end(kernel)), &memories[chase], sizeof(Memory));
    return memories[chase].address;
}
