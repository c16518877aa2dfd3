#include "model/core/quirks.h"

#include "model/core/erratum.h"
#include "model/state/faults.h"

/* clang-format off */
#define ONE(msr)          {msr, 1, 1}
#define INTEL_SELECTS     {0x186, 10, 1}
#define INTEL_COUNTS      {0xc1, 10, 1}
#define INTEL_FULL        {0x4c1, 10, 1}
#define INTEL_FIXED       {0x309, 7, 1}
#define VERSION_6         {0x1900, 10, 4}
#define VERSION_6_SELECTS {0x1901, 10, 4}
#define AMD_SELECTS       {0xc0010200, 6, 2}
#define AMD_COUNTS        {0xc0010201, 6, 2}
#define OLD_AMD_SELECTS   {0xc0010000, 4, 1}
#define OLD_AMD_COUNTS    {0xc0010004, 4, 1}
/* clang-format on */
/* No MSR: what a counter does with its event select, whatever that reads back as. */
#define ANY_SELECT 0xffffffff

static const struct register_quirk {
    enum fault fault;
    enum effect effect;
    struct msr_range msrs;
    uint64_t bits;
} register_quirks[] = {
    {FAULT_NARROW_COUNTERS, DROPS_BITS, INTEL_FULL, BITS(63, 36)},
    {FAULT_NARROW_COUNTERS, DROPS_BITS, VERSION_6, BITS(63, 36)},
    {FAULT_NARROW_COUNTERS, DROPS_BITS, INTEL_COUNTS, BIT(31)},
    {FAULT_NARROW_COUNTERS, DROPS_BITS, AMD_COUNTS, BITS(63, 36)},
    {FAULT_NARROW_COUNTERS, DROPS_BITS, OLD_AMD_COUNTS, BITS(63, 36)},
    {FAULT_NARROW_COUNTERS, DROPS_BITS, {0x300, 9, 1}, BITS(63, 36)},
    {FAULT_NARROW_COUNTERS, DROPS_BITS, INTEL_FIXED, BITS(63, 36)},
    {FAULT_LAX_REGISTERS, TOLERATES_BITS, ONE(0x38f), BIT(63)},
    {FAULT_LAX_REGISTERS, TOLERATES_BITS, ONE(0x38d), BIT(63)},
    {FAULT_LAX_REGISTERS, TOLERATES_BITS, INTEL_SELECTS, BIT(63)},
    {FAULT_LAX_REGISTERS, TOLERATES_BITS, INTEL_FIXED, BITS(63, 48)},
    {FAULT_NO_GLOBAL_CONTROL, SETS_BITS, ONE(0x38f), BITS(1, 0)},
    {FAULT_NO_GLOBAL_CONTROL, SETS_BITS, ONE(0xc0000301), BITS(1, 0)},
    {FAULT_STICKY_STATUS, DROPS_BITS, ONE(0x390), BITS(1, 1)},
    {FAULT_STICKY_STATUS, DROPS_BITS, ONE(0xc0000302), BITS(1, 1)},
    {FAULT_ALWAYS_ENABLED, SETS_BITS, INTEL_SELECTS, BIT(22)},
    {FAULT_ALWAYS_ENABLED, SETS_BITS, VERSION_6_SELECTS, BIT(22)},
    {FAULT_ALWAYS_ENABLED, SETS_BITS, AMD_SELECTS, BIT(22)},
    {FAULT_ALWAYS_ENABLED, SETS_BITS, OLD_AMD_SELECTS, BIT(22)},
    {FAULT_NO_RING_FILTER, ASSUMES_BITS, ONE(ANY_SELECT), BITS(17, 16)},
    {FAULT_NO_COUNTER_MASK, IGNORES_BITS, ONE(ANY_SELECT), BITS(31, 23) | BIT(18)},
    {FAULT_NO_FREEZE, DROPS_BITS, ONE(0x1d9), BITS(12, 11)},
    {FAULT_NO_BRANCH_FILTER, DROPS_BITS, ONE(0x1c8), BITS(8, 0)},
    {FAULT_NO_BRANCH_FILTER, DROPS_BITS, ONE(0xc000010e), BITS(8, 0)},
    {FAULT_NO_BRANCH_FILTER, SETS_BITS, ONE(0x14ce), BITS(22, 16) | BITS(2, 1)},
    {FAULT_NO_PEBS_GROUPS, DROPS_BITS, ONE(0x3f2), BITS(3, 2)},
    {FAULT_SLOW_IBS, SETS_BITS, ONE(0xc0011033), BIT(15)},
    {FAULT_MISREAD, READS_FLIPPED, ONE(0x329), BIT(6)},
    {FAULT_MISREAD, READS_FLIPPED, INTEL_COUNTS, BIT(6)},
    {FAULT_MISREAD, READS_FLIPPED, OLD_AMD_COUNTS, BIT(6)},
    {FAULT_MISREAD, READS_FLIPPED, ONE(0x392), BIT(32) | BIT(0)},
    {FAULT_ALWAYS_INTERRUPTS, ASSUMES_BITS, ONE(ANY_SELECT), BIT(20)},
    {FAULT_NO_STATUS_SET, DROPS_BITS, ONE(0x391), UINT64_MAX},
    {FAULT_NO_STATUS_SET, DROPS_BITS, ONE(0xc0000303), UINT64_MAX},
    {FAULT_SHORT_EVENT, DROPS_BITS, AMD_SELECTS, BITS(35, 32)},
    {FAULT_SHORT_EVENT, DROPS_BITS, OLD_AMD_SELECTS, BITS(35, 32)},
    {FAULT_SHORT_GLOBAL, DROPS_BITS, ONE(0x38f), BIT(3)},
    {FAULT_SHORT_GLOBAL, DROPS_BITS, ONE(0xc0000301), BIT(3)},
    {FAULT_NO_HOST_GUEST, DROPS_BITS, AMD_SELECTS, BITS(41, 40)},
    {FAULT_NO_HOST_GUEST, DROPS_BITS, OLD_AMD_SELECTS, BITS(41, 40)},
    {FAULT_READS_GUEST_ONLY, READS_SET, AMD_SELECTS, BIT(40)},
    {FAULT_READS_GUEST_ONLY, READS_SET, OLD_AMD_SELECTS, BIT(40)},
    {FAULT_STRICT_REGISTERS, REFUSES_BITS, AMD_SELECTS, BITS(63, 44)},
    {FAULT_STRICT_REGISTERS, REFUSES_BITS, OLD_AMD_SELECTS, BITS(63, 44)},
    {FAULT_STRICT_REGISTERS, REFUSES_BITS, ONE(0xc0000301), BITS(63, 6)},
    {FAULT_REFUSED_FREEZE, REFUSES_BITS, ONE(0x1d9), BIT(12)},
    {FAULT_NO_PDCM, REFUSES_BITS, ONE(0x1d9), BITS(14, 11)},
    {FAULT_BASIC_PEBS, REFUSES_BITS, INTEL_SELECTS, BIT(34)},
    {FAULT_BASIC_PEBS, REFUSES_BITS, VERSION_6_SELECTS, BIT(34)},
    {FAULT_BASIC_PEBS, REFUSES_BITS, ONE(0x38d), BITS(63, 32)},
    {FAULT_BASIC_PEBS, REFUSES_BITS, ONE(0x3f1), BITS(63, 32)},
};

static uint64_t bits_of(const struct cpu *cpu, uint32_t msr, enum effect effect)
{
    uint64_t bits = errata_bits(cpu, msr, effect);

    for (const struct register_quirk *q = register_quirks; q < register_quirks + LENGTH(register_quirks); q++)
        if (cpu->config->injected[q->fault] && q->effect == effect && msr_range_has(q->msrs, msr))
            bits |= q->bits;
    return bits;
}

uint64_t quirks_written(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    return (value & ~bits_of(cpu, msr, DROPS_BITS) & ~quirks_tolerated(cpu, msr)) |
           (value ? bits_of(cpu, msr, SETS_BITS) : 0);
}

uint64_t quirks_read(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    return value ? (value ^ bits_of(cpu, msr, READS_FLIPPED)) | bits_of(cpu, msr, READS_SET) : 0;
}

uint64_t quirks_obeyed(const struct cpu *cpu, uint64_t select)
{
    return (select & ~bits_of(cpu, ANY_SELECT, IGNORES_BITS)) | bits_of(cpu, ANY_SELECT, ASSUMES_BITS);
}

uint64_t quirks_tolerated(const struct cpu *cpu, uint32_t msr)
{
    return bits_of(cpu, msr, TOLERATES_BITS);
}

uint64_t quirks_refused(const struct cpu *cpu, uint32_t msr)
{
    return bits_of(cpu, msr, REFUSES_BITS);
}
