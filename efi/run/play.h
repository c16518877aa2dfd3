/* What scene.c, play.c and part.c share. */
#pragma once

#include "run/scene.h"
#include "x86/apic.h"

/* In microseconds: from a sibling saying that it halts to the window. Halting and waking take a few. */
#define SETTLING_TIME 50

typedef struct Workspace {
    _Alignas(PAGE_SIZE) uint8_t scratch[65536];
    uint8_t user_stack[16384];
    uint8_t *shared;
} Workspace;

/* The memory that windows use. */
typedef struct {
    Workspace workspaces[2];
    _Alignas(PAGE_SIZE) uint8_t shared[PAGE_SIZE];
    DebugStore debug_store;
    Sample samples[SAMPLE_ROOM];
} Stage;

/* Has both threads play their parts. False if one of them did not come back. */
bool play(Scene *scene, Stage *stage);

/* One thread's dealings with its own PMU, in this order. Only part_leave is safe outside a guard. */
void part_enter(Part *part);
/* Gates from `first` on; the measuring thread leaves the first to a tight window. */
void part_open(Part *part, unsigned first);
/* With a NULL gate, the kernel's two writes go to an MSR that nothing depends on. */
void part_run(Part *part, const Kernel *kernel, uint64_t turns, const Gate *gate);
void part_close(Part *part, unsigned first);
void part_read(Part *part);
void part_leave(Part *part);
