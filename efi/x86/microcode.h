/* Intel's microcode updates: SDM volume 3A, "Microcode Update Facilities". Needs no hardware. */
#pragma once

#include "runner/lib/base.h"

typedef struct {
    const uint8_t *data; /* what the loader is given; NULL if there is no update */
    int32_t revision;
    size_t size;
} Microcode;

/* The newest of the updates in `bytes` that is for this processor and whose checksums hold. */
Microcode microcode_find(const uint8_t *bytes, size_t size, uint32_t signature, unsigned platform_id);
/* How many of the bytes are Intel's updates. AMD's follow them. */
size_t microcode_intel_bytes(const uint8_t *bytes, size_t size);
