#include "model/board/firmware.h"

#include "model/state/faults.h"
#include <stdio.h>

enum { PMC0 = 0xc1, PERFEVTSEL0 = 0x186, FIXED_CTR1 = 0x30a, FIXED_CTR2 = 0x30b, A_PMC0 = 0x4c1 };
enum { PMC_GP0_CTR = 0x1900, PMC_FX1_CTR = 0x1984, PMC_FX2_CTR = 0x1988 };
enum { FIXED_CTR_CTRL = 0x38d, GLOBAL_CTRL = 0x38f };
enum { BPU_COUNTER3 = 0x303, BPU_CCCR3 = 0x363, FSB_ESCR1 = 0x3a3 };

#define SELECT_CORE_CYCLES  0x43003cU /* enabled, in both rings */
#define SELECT_AMD_CYCLES   0x430076U
#define AMD_SELECT0         0xc0010000U
#define AMD_COUNT0          0xc0010004U
#define AMD_EXTENDED_COUNT0 0xc0010201U
#define FIXED_1_AND_2       BITS(11, 4)
#define FIXED_BOTH_RINGS    0x330U
#define GLOBAL_ENABLES      (BIT(0) | BIT(INTEL_FIRST_FIXED_BIT + 1) | BIT(INTEL_FIRST_FIXED_BIT + 2))
#define ESCR_T0_RUNNING     0x2600020cU /* global_power_events, in both rings */
#define CCCR_FROM_FSB       0x3d000U    /* enabled, whichever thread is active */
#define CCCR_SETTINGS       BITS(30, 0)

/* The firmware owns the bits of `mask`. A row without a mask is a count, which any write disturbs. */
struct holding {
    uint32_t msr;
    uint64_t mask, value;
};

static const struct holding architectural[] = {
    {PERFEVTSEL0, UINT64_MAX, SELECT_CORE_CYCLES},
    {FIXED_CTR_CTRL, FIXED_1_AND_2, FIXED_BOTH_RINGS},
    {GLOBAL_CTRL, GLOBAL_ENABLES, GLOBAL_ENABLES},
    {.msr = PMC0},
    {.msr = A_PMC0},
    {.msr = FIXED_CTR1},
    {.msr = FIXED_CTR2},
    {.msr = PMC_GP0_CTR},
    {.msr = PMC_FX1_CTR},
    {.msr = PMC_FX2_CTR},
    {0},
};

static const struct holding netburst[] = {
    {FSB_ESCR1, UINT64_MAX, ESCR_T0_RUNNING},
    {BPU_CCCR3, CCCR_SETTINGS, CCCR_FROM_FSB},
    {.msr = BPU_COUNTER3},
    {0},
};

static const struct holding amd[] = {
    {AMD_SELECT0, UINT64_MAX, SELECT_AMD_CYCLES},
    {.msr = AMD_COUNT0},
    {.msr = AMD_EXTENDED_COUNT0},
    {0},
};

static const struct holding *holdings(const struct cpu *cpu)
{
    if (cpu_is_amd(cpu))
        return amd;
    return cpu->type->version ? architectural : netburst;
}

static uint64_t current(const struct cpu *cpu, uint32_t msr)
{
    uint64_t value = 0;
    cpu->type->pmu->read(cpu, msr, &value);
    return value;
}

void firmware_start_counters(struct cpu *cpu)
{
    if (!cpu->config->injected[FAULT_FIRMWARE_COUNTERS])
        return;
    for (const struct holding *h = holdings(cpu); h->msr; h++)
        if (h->mask)
            cpu->type->pmu->write(cpu, h->msr, current(cpu, h->msr) | h->value);
}

void firmware_check_counters(const struct cpu *cpu, uint32_t msr)
{
    struct machine *machine = cpu->machine;

    if (!cpu->config->injected[FAULT_FIRMWARE_COUNTERS] || machine->firmware_disturbed)
        return;
    for (const struct holding *h = holdings(cpu); h->msr; h++)
        machine->firmware_disturbed |= h->mask ? (current(cpu, h->msr) & h->mask) != h->value : h->msr == msr;
    if (machine->firmware_disturbed)
        (void)fputs("pmusim: firmware counter disturbed\n", stderr);
}
