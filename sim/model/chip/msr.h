/* Routes MSR accesses, and holds the registers that every back end has. */
#pragma once

#include "model/state/cpu.h"

enum msr_owner {
    MSR_OF_QEMU,
    MSR_OF_PLATFORM, /* simulated, but any firmware reads it while it boots */
    MSR_OF_PMU,
};

enum msr_owner msr_owner(const struct cpu *cpu, uint32_t msr);
void msr_reset(struct cpu *cpu);

/* For MSRs that are not QEMU's. False means #GP. A write is checked apart, since one that faults must not
 * retire, and one that does not retires before it takes effect. */
bool msr_read(const struct cpu *cpu, uint32_t msr, uint64_t *value);
bool msr_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value);
void msr_write(struct cpu *cpu, uint32_t msr, uint64_t value);
bool msr_rdpmc(const struct cpu *cpu, uint32_t index, uint64_t *value);
