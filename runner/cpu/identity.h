/* What CPUID says of one logical processor. The caller supplies the leaves, as a rule with `cpuid`. */
#pragma once

#include "runner/lib/base.h"

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} Leaf;

typedef Leaf (*LeafReader)(uint32_t leaf, uint32_t subleaf);

static inline Leaf cpuid(uint32_t leaf, uint32_t subleaf)
{
    Leaf out;
    __asm__ volatile("cpuid"
                     : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx)
                     : "a"(leaf), "c"(subleaf));
    return out;
}

typedef enum { PMU_NONE, PMU_INTEL, PMU_NETBURST, PMU_AMD, PMU_ZHAOXIN } PmuKind;

/* Leaf 0x1A's core types. */
enum { E_CORE = 0x20, P_CORE = 0x40 };

typedef struct {
    char vendor[13], hypervisor[13], brand[49];
    bool intel;
    unsigned family, model, stepping;
    uint32_t signature, apic_id;
    unsigned thread_bits;             /* siblings' APIC IDs differ only in so many low bits */
    unsigned package_bits;            /* and those of one socket in so many */
    unsigned core_type, native_model; /* leaf 0x1A, which some chips with one kind of core have too */
    bool hybrid;
    uint32_t tsc_khz;      /* 0 if CPUID does not say */
    uint64_t xsave_states; /* the bits that XCR0 takes; 0 without XSAVE */

    uint64_t arch_pebs_counters; /* a bitmap of the counters that have architectural PEBS */
    PmuKind pmu;
    unsigned pmu_version, counter_width, fixed_width;
    uint32_t general_counters, fixed_counters; /* bitmaps */
    uint32_t common_fixed_counters;            /* those of leaf 0xA, which every kind of core has */
    bool any_thread, debug_store, capabilities_msr, hyper_threading;
    bool umask2, equal;       /* an event select has the second unit mask, and the EQ bit */
    bool arch_pebs_registers; /* architectural PEBS can record the general registers */
    bool force_abort;         /* transactions work, and an MSR can stop them */
    bool core_counters;       /* AMD's PerfCtrExtCore */
    bool svm;
} Identity;

void identify(LeafReader read, Identity *identity);

static inline bool identity_same_kind(const Identity *a, const Identity *b)
{
    return a->core_type == b->core_type && a->native_model == b->native_model;
}

static inline bool identity_same_core(const Identity *a, const Identity *b)
{
    return a->apic_id >> a->thread_bits == b->apic_id >> a->thread_bits;
}
