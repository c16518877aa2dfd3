/* Reads the small files of /sys and /proc. Paths are printf formats. */
#pragma once

#include "runner/lib/text.h"
#include "runner/window/core.h"

#include <sched.h>

typedef struct {
    cpu_set_t parts[MAX_CPUS / CPU_SETSIZE];
} CpuSet;

static inline bool cpu_set_has(const CpuSet *set, unsigned cpu)
{
    return CPU_ISSET_S(cpu, sizeof *set, set->parts);
}

static inline unsigned cpu_set_count(const CpuSet *set)
{
    return CPU_COUNT_S(sizeof *set, set->parts);
}

/* The file's first pages, until the next call. Empty if it cannot be read. */
const char *sysfs_read(const char *path, ...) PRINTF(1);

/* The number at the start of `text`, or `fallback`. */
int64_t sysfs_number(const char *text, int64_t fallback);
/* What follows `key` and its colon in a file such as /proc/cpuinfo. Empty if there is no such line. */
const char *sysfs_field(const char *text, const char *key);
/* A list such as "0-3,8". */
CpuSet sysfs_list(const char *text);
