/* The bare machine's clocks: the wall clock of machine.h, and what calibrates the TSC. */
#pragma once

#include "runner/lib/line.h"

/* What can tell the TSC's frequency. The last takes up to two seconds. */
typedef enum { CLOCK_CPUID, CLOCK_ACPI, CLOCK_DELAY, CLOCK_RTC, CLOCK_SOURCES } ClockSource;

typedef struct {
    ClockSource source, check; /* `check` agrees with it, or is CLOCK_SOURCES */
    bool is_wrong[CLOCK_SOURCES];
} ClockChoice;

void clock_start(const void *acpi_root);
void clock_describe(Line *line);
/* Calibrates by the first of two sources that agree. `measure` gives kHz, or 0 for a source that is absent.
 */
ClockChoice clock_choose(uint64_t (*measure)(ClockSource source));
