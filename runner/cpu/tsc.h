/* The time-stamp counter, which times windows and bounds waits. It works in any ring. */
#pragma once

#include "runner/lib/base.h"

#define MILLISECOND 1000ULL /* in microseconds */
#define SECOND      1000000ULL

static inline uint64_t rdtsc(void)
{
    uint32_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
}

static inline void cpu_relax(void)
{
    __asm__ volatile("pause" : : : "memory");
}

/* The frequency, by a delay that is taken to be right. */
uint64_t tsc_measure_khz(void (*delay)(unsigned microseconds));
/* For the machine's main program, before any of the rest. */
void tsc_set_khz(uint64_t frequency);
uint64_t tsc_khz(void);

uint64_t tsc_ticks(uint64_t microseconds);
uint64_t tsc_nanoseconds(uint64_t ticks);
uint64_t tsc_deadline(uint64_t microseconds);
/* Spins for one PAUSE, and tells whether there is time left. */
bool tsc_wait(uint64_t deadline);
void tsc_delay(uint64_t microseconds);
