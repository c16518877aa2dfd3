/* The timer interrupts that a kernel may ask for. */
#pragma once

#include "runner/cpu/tsc.h"

/* In microseconds, from 16 to 47. The TSC's low bits make the draw. */
static inline uint64_t ticks_draw_interval(void)
{
    return 16 + (rdtsc() * 0x9e3779b97f4a7c15ULL >> 59);
}
