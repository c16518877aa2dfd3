#include "runner/cpu/tsc.h"

#define CALIBRATION_MS 10

static uint64_t khz;

uint64_t tsc_measure_khz(void (*delay)(unsigned microseconds))
{
    /* Whatever interrupts a delay makes it longer, so the shortest is the best. */
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t start = rdtsc();
        delay(CALIBRATION_MS * MILLISECOND);
        uint64_t measured = (rdtsc() - start) / CALIBRATION_MS;
        least = MIN(least, MAX(measured, 1ULL));
    }
    return least;
}

void tsc_set_khz(uint64_t frequency)
{
    khz = frequency;
}

uint64_t tsc_khz(void)
{
    return khz;
}

uint64_t tsc_ticks(uint64_t microseconds)
{
    return microseconds * khz / MILLISECOND;
}

uint64_t tsc_nanoseconds(uint64_t ticks)
{
    return ticks * 1000000 / MAX(khz, 1U);
}

uint64_t tsc_deadline(uint64_t microseconds)
{
    return rdtsc() + tsc_ticks(microseconds);
}

bool tsc_wait(uint64_t deadline)
{
    cpu_relax();
    return rdtsc() < deadline;
}

void tsc_delay(uint64_t microseconds)
{
    for (uint64_t deadline = tsc_deadline(microseconds); tsc_wait(deadline);)
        ;
}
