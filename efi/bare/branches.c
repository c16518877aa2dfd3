/* The addresses and layouts are those of Linux's arch/x86/events/intel/lbr.c and amd/lbr.c. */
#include "efi/bare/branches.h"

#include "efi/x86/instructions.h"
#include "runner/cpu/identity.h"

#define MSR_TOP_OF_STACK 0x1c9U
#define MSR_CAPABILITIES 0x345U
#define MSR_DEPTH        0x14cfU
#define AMD_LEAF         0x80000022U

#define HAS_ARCHITECTURAL BIT(19) /* in EDX of leaf 7 */
#define HAS_AMD_RECORDS   BIT(1)
#define AMD_VALID         BIT(63)
#define AMD_NO_BRANCH     BIT(61) /* erratum 1452 */

/* The rest of a record's words holds flags, or more copies of the sign. */
#define ADDRESS LOW_BITS(48)

enum { ATOM_FORMAT = 1, FIRST_NEHALEM_FORMAT = 3, FIRST_DEEP_FORMAT = 5 };

typedef struct {
    uint32_t from, to, stride;
    unsigned depth;
    bool is_ring, is_amd; /* a ring has its newest record at the top of the stack, and the others at 0 */
} Stack;

static Stack find_stack(void)
{
    if (cpuid(0x80000000, 0).eax >= AMD_LEAF && cpuid(AMD_LEAF, 0).eax & HAS_AMD_RECORDS)
        return (Stack){0xc0010300, 0xc0010301, 2, field(cpuid(AMD_LEAF, 0).ebx, 9, 4), .is_amd = true};
    if (cpuid(0, 0).eax >= 7 && cpuid(7, 0).edx & HAS_ARCHITECTURAL)
        return (Stack){0x1500, 0x1600, 1, MIN(rdmsr(MSR_DEPTH), (uint64_t)MAX_BRANCHES), .is_ring = false};
    uint64_t format = field(rdmsr(MSR_CAPABILITIES), 5, 0);
    /* Bonnell and Silvermont have this format and 8 records, and Core 2 has 4 (VirtualBox's CPU profiles). */
    if (format < FIRST_NEHALEM_FORMAT)
        return (Stack){0x40, 0x60, 1, format == ATOM_FORMAT ? 8 : 4, .is_ring = true};
    return (Stack){0x680, 0x6c0, 1, format < FIRST_DEEP_FORMAT ? 16 : 32, .is_ring = true};
}

unsigned branches_read(Branch *branches)
{
    Stack stack = find_stack();
    unsigned count = 0, top = stack.is_ring ? rdmsr(MSR_TOP_OF_STACK) : 0;
    for (unsigned age = 0; age < stack.depth; age++) {
        uint32_t offset = stack.stride * (stack.is_ring ? (top - age) % stack.depth : age);
        uint64_t from = rdmsr(stack.from + offset), to = rdmsr(stack.to + offset);
        if (stack.is_amd ? (to & (AMD_VALID | AMD_NO_BRANCH)) == AMD_VALID : (from | to) & ADDRESS)
            branches[count++] = (Branch){from & ADDRESS, to & ADDRESS};
    }
    return count;
}

void branches_clear(void)
{
    Stack stack = find_stack();
    for (uint32_t i = 0; i < stack.depth; i++) {
        wrmsr(stack.from + i * stack.stride, 0);
        wrmsr(stack.to + i * stack.stride, 0);
    }
}
