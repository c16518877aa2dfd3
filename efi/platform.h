/*
 * All that pmuvet asks of the machine's firmware, which boot/ answers. Only the boot processor calls it, and
 * never between cpu_enter and cpu_leave.
 */
#pragma once

#include "runner/lib/board.h"
#include "runner/plan/options.h"

typedef struct {
    const char *name; /* how the machine booted */
    char firmware[80];
    const void *acpi_root, *smbios; /* NULL if there is none */
    uintptr_t image;
    size_t image_size;
} Platform;

/* The program proper, which the boot glue calls. */
_Noreturn void pmuvet_main(const Platform *platform);

/* Zeroed pages below 4 GiB, or NULL. */
void *platform_allocate(size_t size);
/* A page below 1 MiB, or NULL. If none is free, it is one that the firmware uses for itself. */
void *platform_low_page(void);

void platform_delay_us(unsigned microseconds);
Date platform_date(void);
void platform_print(const char *line);
/* Whether a key has been pressed since the last call. */
bool platform_key_pressed(void);

/* False if there is no plan file. One that cannot be read gives a plan whose `start` is NULL. */
bool platform_read_plan(Text *plan);

/* Opens a new log file and returns its name, or NULL. */
const char *platform_open_log(void);
/* Appends and flushes. */
bool platform_write_log(Text text);

/* A few bytes that outlast a reset, where there is a stick to write. False if there are none. */
bool platform_read_marker(void *marker, size_t size);
void platform_write_marker(const void *marker, size_t size);

_Noreturn void platform_end(Ending ending);
