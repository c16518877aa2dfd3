/* What the injected faults and the errata do to the bits of registers. */
#pragma once

#include "model/state/cpu.h"

/* What a write that is accepted really stores, and what a read really gives. */
uint64_t quirks_written(const struct cpu *cpu, uint32_t msr, uint64_t value);
uint64_t quirks_read(const struct cpu *cpu, uint32_t msr, uint64_t value);
/* The event select that a counter acts on. */
uint64_t quirks_obeyed(const struct cpu *cpu, uint64_t select);
/* The bits that a write may have, though a sound chip would refuse them. */
uint64_t quirks_tolerated(const struct cpu *cpu, uint32_t msr);
/* The bits that it may not have, though a sound chip would take them. */
uint64_t quirks_refused(const struct cpu *cpu, uint32_t msr);
