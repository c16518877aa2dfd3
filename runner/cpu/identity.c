#include "runner/cpu/identity.h"

#include "runner/lib/text.h"

#define LEAF_VENDOR       0x0U
#define LEAF_SIGNATURE    0x1U
#define LEAF_CACHES       0x4U
#define LEAF_FEATURES     0x7U
#define LEAF_PMU          0xaU
#define LEAF_TOPOLOGY     0xbU
#define LEAF_XSAVE        0xdU
#define LEAF_TSC          0x15U
#define LEAF_FREQUENCY    0x16U
#define LEAF_CORE_TYPE    0x1aU
#define LEAF_TOPOLOGY_V2  0x1fU
#define LEAF_PMU_EXTENDED 0x23U
#define LEAF_HYPERVISOR   0x40000000U
#define LEAF_EXTENDED     0x80000000U
#define LEAF_AMD_FEATURES 0x80000001U
#define LEAF_BRAND        0x80000002U
#define LEAF_AMD_SIZES    0x80000008U
#define LEAF_AMD_TOPOLOGY 0x8000001eU
#define LEAF_AMD_PMU      0x80000022U

#define SIGNATURE_ECX_DTES64      BIT(2)
#define SIGNATURE_ECX_PDCM        BIT(15)
#define SIGNATURE_ECX_XSAVE       BIT(26)
#define SIGNATURE_ECX_HYPERVISOR  BIT(31)
#define SIGNATURE_EDX_DS          BIT(21)
#define SIGNATURE_EDX_HTT         BIT(28)
#define FEATURES_EDX_ALWAYS_ABORT BIT(11)
#define FEATURES_EDX_FORCE_ABORT  BIT(13)
#define FEATURES_EDX_HYBRID       BIT(15)
#define FEATURES_1_EAX_PMU_LEAF   BIT(8)
#define PMU_EDX_NO_ANY_THREAD     BIT(15)
#define PMU_EXTENDED_EAX_BITMAPS  BIT(1)
#define PMU_EXTENDED_EAX_PEBS     (BIT(4) | BIT(5))
#define PEBS_GROUPS_EBX_REGISTERS BIT(29)
#define PMU_EXTENDED_EBX_UMASK2   BIT(0)
#define PMU_EXTENDED_EBX_EQUAL    BIT(1)
#define AMD_ECX_SVM               BIT(2)
#define AMD_ECX_TOPOLOGY          BIT(22)
#define AMD_ECX_CORE_COUNTERS     BIT(23)
#define AMD_PMU_EAX_V2            BIT(0)

#define MOST_LEVELS     8
#define LEVEL_SMT       1
#define FAMILY_NETBURST 0xf
#define FAMILY_ZEN      0x17
#define LEAST_FIXED     3

/* Beyond its highest leaf an Intel processor repeats that leaf's data. */
static Leaf read_if_present(LeafReader read, uint32_t leaf, uint32_t subleaf)
{
    return leaf <= read(leaf & LEAF_EXTENDED, 0).eax ? read(leaf, subleaf) : (Leaf){0};
}

static unsigned bits_for(unsigned count)
{
    unsigned bits = 0;
    while (BIT(bits) < count)
        bits++;
    return bits;
}

static uint32_t first_counters(unsigned count)
{
    return (uint32_t)LOW_BITS(MIN(count, 32U));
}

static void read_names(LeafReader read, Identity *id)
{
    Leaf vendor = read(LEAF_VENDOR, 0);
    __builtin_memcpy(id->vendor, (uint32_t[]){vendor.ebx, vendor.edx, vendor.ecx}, 12);
    if (read(LEAF_SIGNATURE, 0).ecx & SIGNATURE_ECX_HYPERVISOR) {
        Leaf name = read(LEAF_HYPERVISOR, 0);
        __builtin_memcpy(id->hypervisor, (uint32_t[]){name.ebx, name.ecx, name.edx}, 12);
        if (!id->hypervisor[0])
            __builtin_memcpy(id->hypervisor, "unnamed", 7);
    }
    Leaf parts[4] = {0};
    for (unsigned i = 0; i < 3; i++)
        parts[i] = read_if_present(read, LEAF_BRAND + i, 0);
    Text brand = text_trim(text_of((const char *)parts));
    __builtin_memcpy(id->brand, brand.start, brand.length);
}

static void read_topology(LeafReader read, Identity *id)
{
    Leaf signature = read(LEAF_SIGNATURE, 0), level = read_if_present(read, LEAF_TOPOLOGY, 0);
    id->apic_id = field(signature.ebx, 31, 24);
    id->hyper_threading = signature.edx & SIGNATURE_EDX_HTT;
    if (field(level.ebx, 15, 0)) {
        id->apic_id = level.edx;
        id->thread_bits = field(level.ecx, 15, 8) == LEVEL_SMT ? field(level.eax, 4, 0) : 0;
    } else if (id->intel) {
        /* HTT alone proves nothing: a Pentium D sets it for its two cores. */
        unsigned logical = id->hyper_threading ? field(signature.ebx, 23, 16) : 1;
        id->thread_bits = bits_for(logical / (field(read_if_present(read, LEAF_CACHES, 0).eax, 31, 26) + 1));
    } else if (id->family >= FAMILY_ZEN && read(LEAF_AMD_FEATURES, 0).ecx & AMD_ECX_TOPOLOGY) {
        /* Before Zen this field counts the cores of a compute unit. */
        id->thread_bits = bits_for(field(read_if_present(read, LEAF_AMD_TOPOLOGY, 0).ebx, 15, 8) + 1);
    }
}

/* As Linux does (arch/x86/kernel/cpu/topology_ext.c, topology_amd.c and topology_common.c). */
static unsigned package_bits(LeafReader read, const Identity *id)
{
    uint32_t leaf =
        field(read_if_present(read, LEAF_TOPOLOGY_V2, 0).ebx, 15, 0) ? LEAF_TOPOLOGY_V2 : LEAF_TOPOLOGY;
    unsigned bits = 0, levels = 0;
    for (Leaf level; levels < MOST_LEVELS && field((level = read_if_present(read, leaf, levels)).ebx, 15, 0);
         levels++)
        bits = field(level.eax, 4, 0);
    if (levels)
        return bits;
    uint32_t sizes = id->intel ? 0 : read_if_present(read, LEAF_AMD_SIZES, 0).ecx;
    if (sizes)
        return field(sizes, 15, 12) ? field(sizes, 15, 12) : bits_for(field(sizes, 7, 0) + 1);
    return id->hyper_threading ? bits_for(field(read(LEAF_SIGNATURE, 0).ebx, 23, 16)) : 0;
}

/* Skylake gives no crystal frequency, and its TSC runs at the base one (Linux's native_calibrate_tsc). */
static uint32_t tsc_khz(LeafReader read, const Identity *id)
{
    Leaf tsc = id->intel ? read_if_present(read, LEAF_TSC, 0) : (Leaf){0};
    if (!tsc.eax || !tsc.ebx)
        return 0;
    return tsc.ecx ? (uint64_t)tsc.ecx * tsc.ebx / tsc.eax / 1000
                   : field(read_if_present(read, LEAF_FREQUENCY, 0).eax, 15, 0) * 1000ULL;
}

static void read_core_kind(LeafReader read, Identity *id)
{
    uint32_t kind = read_if_present(read, LEAF_CORE_TYPE, 0).eax;
    id->hybrid = read_if_present(read, LEAF_FEATURES, 0).edx & FEATURES_EDX_HYBRID;
    id->core_type = field(kind, 31, 24);
    id->native_model = field(kind, 23, 0);
}

static void read_architectural_pmu(LeafReader read, Identity *id, PmuKind kind)
{
    Leaf pmu = read_if_present(read, LEAF_PMU, 0);
    id->pmu_version = field(pmu.eax, 7, 0);
    if (!id->pmu_version)
        return;
    id->pmu = kind;
    id->general_counters = first_counters(field(pmu.eax, 15, 8));
    id->counter_width = field(pmu.eax, 23, 16);
    id->any_thread = id->pmu_version >= 3 && !(pmu.edx & PMU_EDX_NO_ANY_THREAD);
    if (id->pmu_version >= 2) {
        unsigned listed = field(pmu.edx, 4, 0);
        /* Conroe lists none and the first Atoms one. Linux's intel_pmu_init believes that only of a guest. */
        if (id->intel && id->pmu_version < 5 && !id->hypervisor[0])
            listed = MAX(listed, LEAST_FIXED);
        id->fixed_counters = first_counters(listed) | (id->pmu_version >= 5 ? pmu.ecx : 0);
        id->common_fixed_counters = id->fixed_counters;
        id->fixed_width = field(pmu.edx, 12, 5);
        if (id->fixed_counters && !id->fixed_width)
            id->fixed_width = id->counter_width;
    }
}

static void read_intel_pmu(LeafReader read, Identity *id)
{
    Leaf signature = read(LEAF_SIGNATURE, 0);
    id->debug_store = signature.edx & SIGNATURE_EDX_DS && signature.ecx & SIGNATURE_ECX_DTES64;
    uint32_t features = read_if_present(read, LEAF_FEATURES, 0).edx;
    id->force_abort = features & FEATURES_EDX_FORCE_ABORT && !(features & FEATURES_EDX_ALWAYS_ABORT);
    id->capabilities_msr = signature.ecx & SIGNATURE_ECX_PDCM;
    read_architectural_pmu(read, id, PMU_INTEL);
    if (!id->pmu_version) {
        if (id->family == FAMILY_NETBURST) {
            id->pmu = PMU_NETBURST;
            id->general_counters = first_counters(18);
            id->counter_width = 40;
        }
        return;
    }
    /* On a hybrid chip leaf 0xA gives only what the core types share. */
    if (!(read_if_present(read, LEAF_FEATURES, 1).eax & FEATURES_1_EAX_PMU_LEAF))
        return;
    Leaf extended = read_if_present(read, LEAF_PMU_EXTENDED, 0);
    /* As Linux's update_pmu_cap_from_perfmonext reads them. */
    if ((extended.eax & PMU_EXTENDED_EAX_PEBS) == PMU_EXTENDED_EAX_PEBS) {
        Leaf counters = read(LEAF_PMU_EXTENDED, 5);
        id->arch_pebs_counters = counters.eax | (uint64_t)counters.ecx << 32;
        id->arch_pebs_registers = read(LEAF_PMU_EXTENDED, 4).ebx & PEBS_GROUPS_EBX_REGISTERS;
    }
    id->umask2 = extended.ebx & PMU_EXTENDED_EBX_UMASK2;
    id->equal = extended.ebx & PMU_EXTENDED_EBX_EQUAL;
    if (extended.eax & PMU_EXTENDED_EAX_BITMAPS) {
        Leaf own = read(LEAF_PMU_EXTENDED, 1);
        id->general_counters = own.eax;
        id->fixed_counters = own.ebx;
    }
}

static void read_amd_pmu(LeafReader read, Identity *id)
{
    Leaf pmu = read_if_present(read, LEAF_AMD_PMU, 0);
    uint32_t features = read(LEAF_AMD_FEATURES, 0).ecx;
    id->core_counters = features & AMD_ECX_CORE_COUNTERS;
    id->svm = features & AMD_ECX_SVM;
    unsigned count = id->core_counters ? 6 : 4;
    if (id->core_counters && pmu.eax & AMD_PMU_EAX_V2) {
        id->pmu_version = 2;
        count = field(pmu.ebx, 3, 0);
    }
    id->pmu = PMU_AMD;
    id->general_counters = first_counters(count);
    id->counter_width = 48;
}

/* Vendors get their drivers as in Linux (arch/x86/events/core.c, init_hw_perf_events). */
void identify(LeafReader read, Identity *identity)
{
    *identity = (Identity){0};
    read_names(read, identity);
    Text vendor = text_of(identity->vendor);
    identity->intel = text_is(vendor, "GenuineIntel");

    uint32_t signature = read(LEAF_SIGNATURE, 0).eax, family = field(signature, 11, 8);
    identity->signature = signature;
    identity->stepping = field(signature, 3, 0);
    identity->family = family + (family == 0xf ? field(signature, 27, 20) : 0);
    /* Zhaoxin's family 7 has an extended model too (Linux's arch/x86/lib/cpu.c, x86_model). */
    identity->model = field(signature, 7, 4) + (family >= 6 ? field(signature, 19, 16) << 4 : 0);

    read_topology(read, identity);
    identity->package_bits = MAX(package_bits(read, identity), identity->thread_bits);
    identity->tsc_khz = tsc_khz(read, identity);
    if (read(LEAF_SIGNATURE, 0).ecx & SIGNATURE_ECX_XSAVE)
        identity->xsave_states = read_if_present(read, LEAF_XSAVE, 0).eax;
    read_core_kind(read, identity);
    if (identity->intel)
        read_intel_pmu(read, identity);
    else if (text_is(vendor, "AuthenticAMD") || text_is(vendor, "HygonGenuine"))
        read_amd_pmu(read, identity);
    else if (text_is(vendor, "CentaurHauls") || text_is(vendor, "  Shanghai  "))
        read_architectural_pmu(read, identity, PMU_ZHAOXIN);
}
