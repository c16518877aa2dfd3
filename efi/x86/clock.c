#include "efi/x86/clock.h"

#include "efi/platform.h"
#include "efi/x86/acpi.h"
#include "efi/x86/instructions.h"
#include "runner/cpu/tsc.h"
#include "runner/machine.h"

#define TIMER_HZ   3579545
#define TIMER_BITS 24
/* A port takes about a microsecond to read, and a running timer ticks three times in that. */
#define TIMER_READS 1000
/* More ticks than any TSC makes in a second. */
#define LONGEST_SECOND 20000000000ULL

static uint16_t timer_port;
static ClockChoice choice;

static bool timer_runs(uint16_t port)
{
    uint32_t before = port ? inl(port) : 0;
    for (int i = 0; port && i < TIMER_READS; i++)
        if (inl(port) != before)
            return true;
    return false; /* not listed, or switched off */
}

static void timer_delay(unsigned microseconds)
{
    for (uint64_t end = machine_wall_us() + microseconds; machine_wall_us() < end;)
        ;
}

/* The TSC when the time of day next changes, or 0. */
static uint64_t next_second(void)
{
    Date before = platform_date();
    for (uint64_t start = rdtsc(); before.year && rdtsc() - start < LONGEST_SECOND;)
        if (platform_date().second != before.second)
            return rdtsc();
    return 0;
}

static uint64_t measure(ClockSource source)
{
    if (source == CLOCK_CPUID) {
        static Identity identity;
        identify(cpuid, &identity);
        return identity.tsc_khz;
    }
    if (source == CLOCK_ACPI)
        return timer_port ? tsc_measure_khz(timer_delay) : 0;
    if (source == CLOCK_DELAY)
        return tsc_measure_khz(platform_delay_us);
    uint64_t start = next_second(), end = start ? next_second() : 0;
    return end ? (end - start) / 1000 : 0;
}

void clock_start(const void *acpi_root)
{
    uint16_t port = acpi_timer_port(acpi_root);
    timer_port = timer_runs(port) ? port : 0;
    choice = clock_choose(measure);
    if (choice.is_wrong[CLOCK_ACPI])
        timer_port = 0;
}

void clock_describe(Line *line)
{
    static const char *const names[] = {"cpuid", "acpi", "delay", "rtc", "none"};
    line_add(line, " clock=%s clock_check=%s", names[choice.source], names[choice.check]);
}

/* The ACPI timer is preferred because an old processor's TSC follows its core clock. */
uint64_t machine_wall_us(void)
{
    static uint64_t total;
    if (!timer_port)
        return rdtsc() / tsc_khz() * MILLISECOND;
    total += (inl(timer_port) - total) & LOW_BITS(TIMER_BITS);
    return total * SECOND / TIMER_HZ;
}
