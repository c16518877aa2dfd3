/* The machine, and the cores of it that trials run on. */
#pragma once

#include "runner/lib/board.h"
#include "runner/plan/plan.h"
#include "runner/window/gaps.h"

#define MAX_CPUS 8192

/* What the machine's way into and out of a kernel adds, beyond the kernel's own `once`. */
typedef struct {
    int32_t count[KERNEL_QUANTITIES]; /* to a count */
    unsigned lead;                    /* instructions from arming an overflow to the kernel's first */
    unsigned most;                    /* more than a whole armed window has beyond its kernel's events */
} Overhead;

typedef struct {
    struct Cpu *threads[2]; /* each machine has its own `struct Cpu`. The second is NULL without a sibling */
    uint32_t apic_ids[2];
    uint32_t os_numbers[2]; /* under Linux */
    unsigned number;        /* as the plan's `cores` has it. A core of four threads is two with one number */
    Pmu pmu;
    const char *no_pmu; /* the reason */
    Traits traits;
    bool smi_event;     /* a free counter counts SMIs */
    unsigned attempts;  /* how often a try is run before it is given up */
    GapLimit gap_limit; /* where SMIs are not counted */
    Overhead overhead;
    uint64_t longest_count; /* in instructions: a longer window is run in pieces. 0 for no limit */
} Core;

typedef struct {
    Identity identity;
    uint64_t microcode;
    unsigned cpu_count, started;
    Core *cores; /* all that have a thread to run on, in the order of their APIC IDs */
    unsigned core_count;
    Board board;
} Machine;

static inline unsigned core_threads(const Core *core)
{
    return core->threads[1] ? 2 : 1;
}

static inline bool core_same_kind(const Core *a, const Core *b)
{
    return identity_same_kind(&a->pmu.identity, &b->pmu.identity);
}
