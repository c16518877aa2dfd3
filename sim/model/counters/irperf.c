#include "model/counters/irperf.h"

#include "model/core/erratum.h"

#define IRPERF 0xc00000e9U
#define HWCR   0xc0010015U

#define HWCR_IRPERF_ENABLE BIT(30)

bool irperf_claims(const struct cpu *cpu, uint32_t msr)
{
    return cpu->type->has_irperf && (msr == IRPERF || msr == HWCR);
}

uint64_t irperf_read(const struct cpu *cpu, uint32_t msr)
{
    return msr == IRPERF ? cpu->irperf : cpu->hwcr;
}

void irperf_write(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    *(msr == IRPERF ? &cpu->irperf : &cpu->hwcr) = value;
}

void irperf_count(struct cpu *cpu, const struct span *span, const struct activity *seen)
{
    if (!(cpu->hwcr & HWCR_IRPERF_ENABLE))
        return;
    uint64_t pairs = span->activity.of[SIGNAL_INSTRUCTIONS] - span->activity.of[SIGNAL_OPS];
    cpu->irperf +=
        seen->of[SIGNAL_INSTRUCTIONS] + errata_strike((struct occasion){.cpu = cpu}, ADDS_TO_IRPERF, pairs);
}
