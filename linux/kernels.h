/* Runs the firmware's kernels in a Linux process, with their two MSR writes replaced. */
#pragma once

#include "runner/window/window.h"

typedef struct {
    uint64_t number, arguments[3];
} SystemCall;

/* The arguments of call.asm. */
typedef struct {
    const void *setup, *body;
    uint64_t turns;
    void *scratch, *shared;
    uint32_t counter_count, counters[MAX_SLOTS];  /* for RDPMC */
    uint64_t before[MAX_SLOTS], after[MAX_SLOTS]; /* what it read */
    SystemCall open, close;
} KernelCall;

/* False if there is no memory that can hold code. */
bool kernels_start(void);

/* False for a kernel that needs the firmware's interrupt gates. */
bool kernel_can_run(const Kernel *kernel);

/* For the main thread, before a window: replaces the kernel's closing write. */
void kernel_load(const Kernel *kernel);

/* `counted` takes the copy that closes with RDPMC, of which there is one: only the measuring thread may. */
KernelCall kernel_prepare(const Thread *thread, const Kernel *kernel, uint64_t turns, bool counted);

IN_ASSEMBLY void call_plainly(KernelCall *call);
IN_ASSEMBLY void call_between_rdpmcs(KernelCall *call);
IN_ASSEMBLY void call_between_system_calls(KernelCall *call);
IN_ASSEMBLY extern const uint8_t call_empty_setup[], call_empty_body[];

/* An address in the counted copy as one in its kernel; any other as it is. */
uint64_t kernel_original_address(uint64_t rip);

/* Whether RIP lies between the opening system call and the kernel. */
bool kernel_is_ahead(uint64_t rip);

Overhead kernels_overhead(bool rdpmc);
