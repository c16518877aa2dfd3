#include "x86/clock.h"

#include "boot/platform.h"
#include "x86/acpi.h"
#include "x86/instructions.h"

#define CALIBRATION_MS 10
#define TIMER_HZ       3579545
#define TIMER_BITS     24

static uint64_t tsc_khz;
static uint16_t timer_port;

void clock_start(const void *acpi_root)
{
    /* Whatever interrupts a delay makes it longer, so the shortest is the best. */
    tsc_khz = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t start = rdtsc();
        platform_delay_us(CALIBRATION_MS * MILLISECOND);
        uint64_t khz = (rdtsc() - start) / CALIBRATION_MS;
        tsc_khz = MIN(tsc_khz, MAX(khz, 1ULL));
    }
    timer_port = acpi_timer_port(acpi_root);
    if (timer_port) {
        uint32_t before = inl(timer_port);
        platform_delay_us(100);
        if (inl(timer_port) == before)
            timer_port = 0; /* listed, but switched off */
    }
}

uint64_t clock_tsc_khz(void)
{
    return tsc_khz;
}

uint64_t clock_ticks(uint64_t microseconds)
{
    return microseconds * tsc_khz / MILLISECOND;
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

/* The ACPI timer is preferred because an old processor's TSC follows its core clock. */
uint64_t clock_wall_us(void)
{
    static uint64_t total;
    if (!timer_port)
        return rdtsc() / tsc_khz * MILLISECOND;
    total += (inl(timer_port) - total) & LOW_BITS(TIMER_BITS);
    return total * SECOND / TIMER_HZ;
}
