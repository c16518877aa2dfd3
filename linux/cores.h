/* The processors that Linux lets this process use, and the cores that they make up. */
#pragma once

#include "runner/window/core.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* What Linux offers of one kind of core's counters. */
typedef struct {
    const char *name;     /* in PMU_FOLDER; NULL if Linux has none */
    uint64_t config_bits; /* of an event select, those that it passes on */
    Identity identity;    /* of one of the cores */
    uint64_t unknown;     /* fixed counters that it is not aware of */
    uint32_t type;
    bool prec_dist; /* it has a code of its own for precise samples on fixed counter 0 */
    bool rdpmc;
} PerfPmu;

typedef struct Cpu {
    unsigned number; /* Linux's */
    uint32_t apic_id;
    const PerfPmu *pmu;
} Cpu;

/* Lists the cores, and surveys one of each kind. Returns why it cannot, or NULL. */
const char *cores_start(Machine *machine);

int64_t cores_paranoid_level(void);
