/* The part of clock.h that needs only the TSC, and so works in any ring. */
#include "x86/clock.h"
#include "x86/instructions.h"

#define CALIBRATION_MS    10
#define AGREEMENT_PERCENT 5
/* With no source at all, waits are at worst a few times too long. */
#define FALLBACK_KHZ 5000000

static uint64_t tsc_khz;

uint64_t clock_measure(void (*delay)(unsigned microseconds))
{
    /* Whatever interrupts a delay makes it longer, so the shortest is the best. */
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t start = rdtsc();
        delay(CALIBRATION_MS * MILLISECOND);
        uint64_t khz = (rdtsc() - start) / CALIBRATION_MS;
        least = MIN(least, MAX(khz, 1ULL));
    }
    return least;
}

void clock_calibrate(void (*delay)(unsigned microseconds))
{
    tsc_khz = clock_measure(delay);
}

static bool agree(uint64_t a, uint64_t b)
{
    return a && b && (MAX(a, b) - MIN(a, b)) * 100 <= AGREEMENT_PERCENT * MAX(a, b);
}

ClockChoice clock_choose(uint64_t (*measure)(ClockSource source))
{
    /* Laptops stop the timer behind the firmware's delay, and a hypervisor's CPUID may be its host's. */
    static const ClockSource by_trust[] = {CLOCK_ACPI, CLOCK_RTC, CLOCK_CPUID, CLOCK_DELAY};
    uint64_t khz[CLOCK_SOURCES] = {0};
    ClockChoice choice = {CLOCK_SOURCES, CLOCK_SOURCES, {0}};
    for (ClockSource next = 0; next < CLOCK_SOURCES && choice.check == CLOCK_SOURCES; next++) {
        khz[next] = measure(next);
        for (ClockSource earlier = next; earlier--;)
            if (agree(khz[earlier], khz[next]))
                choice = (ClockChoice){earlier, next, {0}};
    }
    for (size_t i = 0; i < LENGTH(by_trust) && choice.source == CLOCK_SOURCES; i++)
        if (khz[by_trust[i]])
            choice.source = by_trust[i];
    tsc_khz = choice.source == CLOCK_SOURCES ? FALLBACK_KHZ : khz[choice.source];
    for (ClockSource each = 0; each < CLOCK_SOURCES; each++)
        choice.is_wrong[each] = khz[each] && !agree(khz[each], tsc_khz);
    return choice;
}

uint64_t clock_tsc_khz(void)
{
    return tsc_khz;
}

uint64_t clock_ticks(uint64_t microseconds)
{
    return microseconds * tsc_khz / MILLISECOND;
}

uint64_t clock_nanoseconds(uint64_t ticks)
{
    return ticks * 1000000 / MAX(clock_tsc_khz(), 1U);
}

uint64_t clock_deadline(uint64_t microseconds)
{
    return rdtsc() + clock_ticks(microseconds);
}

bool clock_wait(uint64_t deadline)
{
    cpu_relax();
    return rdtsc() < deadline;
}

void clock_delay(uint64_t microseconds)
{
    for (uint64_t deadline = clock_deadline(microseconds); clock_wait(deadline);)
        ;
}
