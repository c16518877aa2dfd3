/* Which of the board's clocks to believe. Needs no hardware. */
#include "efi/x86/clock.h"
#include "runner/cpu/tsc.h"

#define AGREEMENT_PERCENT 5
/* With no source at all, waits are at worst a few times too long. */
#define FALLBACK_KHZ 5000000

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
    tsc_set_khz(choice.source == CLOCK_SOURCES ? FALLBACK_KHZ : khz[choice.source]);
    for (ClockSource each = 0; each < CLOCK_SOURCES; each++)
        choice.is_wrong[each] = khz[each] && !agree(khz[each], tsc_khz());
    return choice;
}
