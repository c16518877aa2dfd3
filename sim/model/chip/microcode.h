/* Microcode updates (SDM 9.11). One changes the revision, and mends the errata that name it. */
#pragma once

#include "model/state/cpu.h"

enum { MICROCODE_PLATFORM_ID = 1, MICROCODE_ALIGNMENT = 16 };

/* `address` is that of the data, after the header. An update that does not fit is ignored. */
void microcode_load(struct cpu *cpu, uint64_t address);

/* AMD's, where `address` is that of the patch's header. Assumed: one that does not fit is ignored. */
void microcode_load_patch(struct cpu *cpu, uint64_t address);

/* Puts the revision into BIOS_SIGN_ID. */
void microcode_show_revision(struct cpu *cpu);
