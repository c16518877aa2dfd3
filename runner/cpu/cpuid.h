/* The instruction, for `identify` and whatever else takes a LeafReader. */
#pragma once

#include "runner/cpu/identity.h"

static inline Leaf cpuid(uint32_t leaf, uint32_t subleaf)
{
    Leaf out;
    __asm__ volatile("cpuid"
                     : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx)
                     : "a"(leaf), "c"(subleaf));
    return out;
}
