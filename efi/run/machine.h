/* The machine's processors, and the cores among them that trials run on. */
#pragma once

#include "plan/plan.h"
#include "x86/cpu.h"

#define MACHINE_CORE_ROOM 4

typedef struct {
    Cpu *boot;
    Cpu *threads[2]; /* the second is NULL with SMT off */
    Pmu pmu;
    const char *no_pmu; /* the reason */
    bool smi_counter;
    Traits traits;
} Core;

typedef struct {
    Cpu *cpus; /* the boot processor first */
    unsigned cpu_count, started;
    Core cores[MACHINE_CORE_ROOM]; /* one of each type */
    unsigned core_count;
} Machine;

/* Starts every processor, updates its microcode and surveys the chosen cores. Returns why that is impossible,
 * or NULL. */
const char *machine_start(Machine *machine, const Platform *platform, const Library *updates);
