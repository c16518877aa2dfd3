/* The parts of CPUID that describe the PMU and name the simulator. QEMU supplies the rest. */
#pragma once

#include "model/state/cpu.h"

enum { LEAF_FEATURES = 1 };

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

/* Amends QEMU's answer. */
void cpuid_patch(struct cpu *cpu, uint32_t leaf, uint32_t subleaf, struct cpuid *answer);
