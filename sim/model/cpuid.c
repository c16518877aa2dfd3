#include "cpuid.h"

#include "machine.h"
#include "microcode.h"
#include <string.h>

enum { LEAF_MORE_FEATURES = 0x7, LEAF_PMU = 0xa, LEAF_TOPOLOGY = 0xb, LEAF_CORE_TYPE = 0x1a };
enum { LEAF_HYPERVISOR = 0x40000000, LAST_HYPERVISOR_LEAF = 0x400000ff };
enum { ARCHITECTURAL_EVENTS = 7, CORE_TYPE_SHIFT = 24, BIG_CORE = 0x40, SMALL_CORE = 0x20, PERFMON_V2 = 1 };

#define LEAF_AMD_FEATURES 0x80000001U
#define LEAF_AMD_TOPOLOGY 0x8000001eU
#define LEAF_AMD_PMU      0x80000022U

/* Architectural events, as the leaf marks them absent: cache references and misses, and mispredictions. */
#define UNMODELLED_EVENTS (BIT(3) | BIT(4) | BIT(6))

#define ECX_DTES64        BIT(2)
#define ECX_PDCM          BIT(15)
#define ECX_X2APIC        BIT(21)
#define ECX_HYPERVISOR    BIT(31)
#define EDX_DS            BIT(21)
#define EDX_HYBRID        BIT(15)
#define EDX_NO_ANY_THREAD BIT(15)
#define ECX_TOPOLOGY      BIT(22)
#define ECX_CORE_COUNTERS BIT(23)

/* On a hybrid chip every core gives what the small ones have. */
static struct cpuid pmu_leaf(const struct cpu *cpu)
{
    const struct core_type *small = cpu->machine->config.profile->small_core,
                           *type = small ? small : cpu->type;
    unsigned general = small ? small->general_st : cpu->intel.general;
    bool has_bitmap = type->version >= INTEL_BITMAP_VERSION;

    return (struct cpuid){
        .eax = type->version | general << 8 | type->width << 16 | ARCHITECTURAL_EVENTS << 24,
        .ebx = UNMODELLED_EVENTS,
        .ecx = has_bitmap ? LOW_BITS(type->fixed) : 0,
        .edx = type->fixed | type->width << 5 | (has_bitmap ? EDX_NO_ANY_THREAD : 0),
    };
}

static void patch_intel(const struct cpu *cpu, uint32_t leaf, uint32_t subleaf, struct cpuid *answer)
{
    const struct core_type *type = cpu->type, *small = cpu->machine->config.profile->small_core;

    if (leaf == LEAF_FEATURES) {
        answer->ecx |= ECX_DTES64 | (type->version ? ECX_PDCM : 0);
        answer->edx |= EDX_DS;
    } else if (leaf == LEAF_PMU && type->version) {
        *answer = pmu_leaf(cpu);
    } else if (small && leaf == LEAF_MORE_FEATURES && !subleaf) {
        answer->edx |= EDX_HYBRID;
    } else if (small && leaf == LEAF_CORE_TYPE) {
        answer->eax = (type == small ? SMALL_CORE : BIG_CORE) << CORE_TYPE_SHIFT | 1;
    } else if (type == small && leaf == LEAF_TOPOLOGY && !subleaf) {
        answer->eax = 0;
        answer->ebx = 1;
    }
}

static void patch_amd(const struct cpu *cpu, uint32_t leaf, struct cpuid *answer)
{
    const struct core_type *type = cpu->type;

    if (leaf == LEAF_AMD_FEATURES && type->general > AMD_LEGACY_COUNTERS)
        answer->ecx |= ECX_TOPOLOGY | ECX_CORE_COUNTERS;
    else if (leaf == LEAF_AMD_TOPOLOGY)
        *answer = (struct cpuid){.eax = cpu->index,
                                 .ebx = cpu->sibling ? 1 << 8 | cpu->index / MAX_THREADS : cpu->index};
    else if (leaf == LEAF_AMD_PMU && type->has_perfmon_v2)
        *answer = (struct cpuid){.eax = PERFMON_V2, .ebx = type->general};
}

void cpuid_patch(struct cpu *cpu, uint32_t leaf, uint32_t subleaf, struct cpuid *answer)
{
    if (machine_is_amd(cpu))
        patch_amd(cpu, leaf, answer);
    else
        patch_intel(cpu, leaf, subleaf, answer);

    if (leaf == LEAF_FEATURES) {
        answer->ecx |= ECX_HYPERVISOR | (cpu->machine->config.injected[FAULT_X2APIC] ? ECX_X2APIC : 0);
        /* This leaf is what loads the revision into BIOS_SIGN_ID (SDM 9.11). */
        microcode_show_revision(cpu);
    } else if (leaf == LEAF_HYPERVISOR) {
        static const char signature[12] = "pmuvet-sim";
        uint32_t words[3];
        memcpy(words, signature, sizeof words);
        *answer = (struct cpuid){LEAF_HYPERVISOR, words[0], words[1], words[2]};
    } else if (leaf > LEAF_HYPERVISOR && leaf <= LAST_HYPERVISOR_LEAF) {
        *answer = (struct cpuid){0};
    }
}
