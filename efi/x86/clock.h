/* Time: the TSC for bounding waits, and a wall clock for long spans. */
#pragma once

#include "lib/line.h"

#define MILLISECOND 1000ULL /* in microseconds */
#define SECOND      1000000ULL

/* What can tell the TSC's frequency. The last takes up to two seconds. */
typedef enum { CLOCK_CPUID, CLOCK_ACPI, CLOCK_DELAY, CLOCK_RTC, CLOCK_SOURCES } ClockSource;

typedef struct {
    ClockSource source, check; /* `check` agrees with it, or is CLOCK_SOURCES */
    bool is_wrong[CLOCK_SOURCES];
} ClockChoice;

/* On the bare machine. It calibrates too. */
void clock_start(const void *acpi_root);
void clock_describe(Line *line);

/* The TSC's frequency in kHz, by a delay that is taken to be right. */
uint64_t clock_measure(void (*delay)(unsigned microseconds));
void clock_calibrate(void (*delay)(unsigned microseconds));
/* Calibrates by the first of two sources that agree. `measure` gives kHz, or 0 for a source that is absent.
 */
ClockChoice clock_choose(uint64_t (*measure)(ClockSource source));
uint64_t clock_tsc_khz(void);

uint64_t clock_ticks(uint64_t microseconds);
uint64_t clock_nanoseconds(uint64_t ticks);
uint64_t clock_deadline(uint64_t microseconds);
/* Spins for one PAUSE, and tells whether there is time left. */
bool clock_wait(uint64_t deadline);
void clock_delay(uint64_t microseconds);

/* Microseconds from some start. It falls behind unless the boot processor calls it every four seconds. */
uint64_t clock_wall_us(void);
