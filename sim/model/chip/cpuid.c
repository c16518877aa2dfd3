#include "model/chip/cpuid.h"

#include "model/chip/microcode.h"
#include "model/chip/profile.h"
#include "model/records/arch_pebs.h"
#include "model/records/ibs.h"
#include "model/records/pebs_record.h"
#include "model/state/faults.h"
#include <string.h>

enum {
    LEAF_MORE_FEATURES = 0x7,
    LEAF_PMU = 0xa,
    LEAF_TOPOLOGY = 0xb,
    LEAF_CORE_TYPE = 0x1a,
    LEAF_LBR = 0x1c
};
enum { LEAF_COUNTERS = 0x23 };
enum { SUBLEAF_COUNTERS = 1, SUBLEAF_EVENTS = 3, SUBLEAF_PEBS_GROUPS = 4, SUBLEAF_PEBS = 5 };
enum { LEAF_HYPERVISOR = 0x40000000, LAST_HYPERVISOR_LEAF = 0x400000ff };
enum { ARCHITECTURAL_EVENTS = 7, PERFMON_V2 = 1, LBR_V2 = 2, LBR_FREEZE = 4 };

#define LEAF_AMD_FEATURES 0x80000001U
#define LEAF_AMD_SIZES    0x80000008U
#define LEAF_AMD_IBS      0x8000001bU
#define LEAF_AMD_TOPOLOGY 0x8000001eU
#define LEAF_AMD_PMU      0x80000022U

/* Architectural events: core cycles, instructions, reference cycles and branches. */
#define MODELLED_EVENTS (BITS(2, 0) | BIT(5))

#define EAX_COUNTER_LEAF  BIT(8)
#define EBX_UMASK2        BIT(0)
#define EBX_IRPERF        BIT(1)
#define EBX_EQUAL         BIT(1)
#define ECX_DTES64        BIT(2)
#define ECX_PDCM          BIT(15)
#define ECX_X2APIC        BIT(21)
#define ECX_HYPERVISOR    BIT(31)
#define EDX_DS            BIT(21)
#define EDX_LBR           BIT(19)
#define ECX_IBS           BIT(10)
#define EDX_FORCE_ABORT   BIT(13)
#define EDX_HYBRID        BIT(15)
#define EDX_NO_ANY_THREAD BIT(15)
#define ECX_TOPOLOGY      BIT(22)
#define ECX_CORE_COUNTERS BIT(23)

/* On a hybrid chip every core gives what all of them have. */
static struct cpuid pmu_leaf(const struct cpu *cpu)
{
    const struct profile *profile = cpu->machine->config.profile;
    const struct core_type *type = cpu->type;
    unsigned general = cpu->intel.general, fixed = profile->core->fixed;
    unsigned events = type->listed_events ? type->listed_events : ARCHITECTURAL_EVENTS;
    bool has_bitmap = type->version >= INTEL_BITMAP_VERSION;

    for (unsigned i = 0; i + 1 < profile_kinds(profile); i++) {
        general = smaller(general, profile->small_cores[i]->general_st);
        fixed &= profile->small_cores[i]->fixed;
    }
    if (cpu->config->injected[FAULT_HIDDEN_FIXED])
        fixed &= BITS(1, 0);
    return (struct cpuid){
        .eax = type->version | general << 8 | type->width << 16 | events << 24,
        .ebx = LOW_BITS(events) & ~MODELLED_EVENTS,
        .ecx = has_bitmap ? fixed : 0,
        .edx = __builtin_popcount(fixed) | type->width << 5 | (has_bitmap ? EDX_NO_ANY_THREAD : 0),
    };
}

/* What this very core has. Subleaf 2, for auto counter reload, is left out with that feature. */
static struct cpuid counter_leaf(const struct cpu *cpu, uint32_t subleaf)
{
    const struct core_type *type = cpu->type;
    uint32_t pebs = pebs_is_architectural(type) ? BITS(SUBLEAF_PEBS, SUBLEAF_PEBS_GROUPS) : 0;

    if (subleaf > SUBLEAF_EVENTS && !pebs)
        return (struct cpuid){0};
    switch (subleaf) {
    case 0:
        return (struct cpuid){.eax = BIT(0) | BIT(SUBLEAF_COUNTERS) | BIT(SUBLEAF_EVENTS) | pebs,
                              .ebx = (type->has_umask2 ? EBX_UMASK2 : 0) | (type->has_equal ? EBX_EQUAL : 0)};
    case SUBLEAF_COUNTERS:
        return (struct cpuid){.eax = LOW_BITS(cpu->intel.general), .ebx = type->fixed};
    case SUBLEAF_EVENTS:
        return (struct cpuid){.eax = MODELLED_EVENTS};
    case SUBLEAF_PEBS_GROUPS:
        return (struct cpuid){.ebx = arch_pebs_groups(cpu) >> 32};
    case SUBLEAF_PEBS:
        return (struct cpuid){(uint32_t)type->pebs_counters, (uint32_t)type->pdist_counters,
                              type->pebs_counters >> 32, type->pdist_counters >> 32};
    default:
        return (struct cpuid){0};
    }
}

static void patch_intel(const struct cpu *cpu, uint32_t leaf, uint32_t subleaf, struct cpuid *answer)
{
    const struct core_type *type = cpu->type;
    bool hybrid = profile_kinds(cpu->machine->config.profile) > 1;

    if (leaf == LEAF_FEATURES) {
        answer->ecx |= ECX_DTES64 | (type->version && !cpu->config->injected[FAULT_NO_PDCM] ? ECX_PDCM : 0);
        answer->edx |= EDX_DS;
    } else if (leaf == LEAF_PMU && type->version) {
        *answer = pmu_leaf(cpu);
    } else if (leaf == LEAF_MORE_FEATURES && !subleaf) {
        answer->eax = answer->eax ? answer->eax : type->has_counter_leaf; /* the last subleaf */
        answer->edx |= (hybrid ? EDX_HYBRID : 0) | (type->lbr == LBR_ARCHITECTURAL ? EDX_LBR : 0) |
                       (type->has_force_abort ? EDX_FORCE_ABORT : 0);
    } else if (leaf == LEAF_LBR && type->lbr == LBR_ARCHITECTURAL) {
        /* Depths of 8 to 32; filters by ring and by kind, and the call stack. */
        *answer = (struct cpuid){.eax = BITS(3, 0), .ebx = BITS(2, 0)};
    } else if (leaf == LEAF_MORE_FEATURES && subleaf == 1 && type->has_counter_leaf) {
        answer->eax |= EAX_COUNTER_LEAF;
    } else if (leaf == LEAF_COUNTERS && type->has_counter_leaf) {
        *answer = counter_leaf(cpu, subleaf);
    } else if (leaf == LEAF_CORE_TYPE && type->identity) {
        answer->eax = type->identity;
    } else if (hybrid && !type->has_smt && leaf == LEAF_TOPOLOGY && !subleaf) {
        answer->eax = 0;
        answer->ebx = 1;
    }
}

static void patch_amd(const struct cpu *cpu, uint32_t leaf, struct cpuid *answer)
{
    const struct core_type *type = cpu->type;

    if (leaf == LEAF_AMD_FEATURES && type->general > AMD_LEGACY_COUNTERS)
        answer->ecx |= ECX_TOPOLOGY | ECX_CORE_COUNTERS | (type->has_ibs ? ECX_IBS : 0);
    else if (leaf == LEAF_AMD_SIZES && type->has_irperf)
        answer->ebx |= EBX_IRPERF;
    else if (leaf == LEAF_AMD_IBS && type->has_ibs)
        *answer = (struct cpuid){.eax = IBS_CAPABILITIES};
    else if (leaf == LEAF_AMD_TOPOLOGY)
        *answer = (struct cpuid){.eax = cpu->index,
                                 .ebx = cpu->sibling ? 1 << 8 | cpu->index / MAX_THREADS : cpu->index};
    else if (leaf == LEAF_AMD_PMU && type->has_perfmon_v2)
        *answer = (struct cpuid){.eax = PERFMON_V2 | LBR_V2 | LBR_FREEZE,
                                 .ebx = type->general | type->lbr_depth << 4};
}

void cpuid_patch(struct cpu *cpu, uint32_t leaf, uint32_t subleaf, struct cpuid *answer)
{
    if (cpu_is_amd(cpu))
        patch_amd(cpu, leaf, answer);
    else
        patch_intel(cpu, leaf, subleaf, answer);

    if (leaf == LEAF_FEATURES) {
        answer->ecx |= ECX_HYPERVISOR | (cpu->config->injected[FAULT_X2APIC] ? ECX_X2APIC : 0);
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
