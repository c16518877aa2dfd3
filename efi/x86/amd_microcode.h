/* AMD's microcode containers, as Linux's arch/x86/kernel/cpu/microcode/amd.c reads them. Needs no hardware.
 */
#pragma once

#include "efi/x86/microcode.h"

/* The newest patch that is for this processor, and that it can load over its `current` revision. */
Microcode amd_microcode_find(const uint8_t *bytes, size_t size, uint32_t signature, uint32_t current);
