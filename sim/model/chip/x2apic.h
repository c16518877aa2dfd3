/* The x2APIC's MSRs, on top of the guest's xAPIC (SDM 10.12). They exist under the fault x2apic only. */
#pragma once

#include "model/state/cpu.h"

bool x2apic_claims(const struct cpu *cpu, uint32_t msr);

/* As in msr.h. */
bool x2apic_read(const struct cpu *cpu, uint32_t msr, uint64_t *value);
bool x2apic_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value);
void x2apic_write(struct cpu *cpu, uint32_t msr, uint64_t value);
