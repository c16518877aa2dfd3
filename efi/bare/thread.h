/* What the bare machine keeps for each of a window's two threads. */
#pragma once

#include "efi/pmu/driver.h"
#include "efi/pmu/pebs.h"
#include "efi/x86/cpu.h"
#include "runner/window/window.h"

typedef struct {
    _Alignas(PAGE_SIZE) uint8_t scratch[SCRATCH_SIZE];
    uint8_t user_stack[16384];
    Session session;
    uint64_t finals[MAX_SLOTS];
    uint64_t smis;
    uint64_t pebs_index; /* of architectural PEBS, after the window */
    uint32_t lvt;        /* as found, if `cpu->pmi_unmasked` */
    bool gates_open;
} ThreadState;

/* False if memory ran out. */
bool threads_start(void);

ThreadState *thread_state(const Thread *thread);
DebugStore *thread_debug_store(void);
/* NULL unless the processor has architectural PEBS. */
uint8_t *thread_pebs_buffer(void);

/* Runs a kernel, whose own two writes open and close the gate. */
void thread_call(Thread *thread, const Kernel *kernel, uint64_t turns, Gate gate);

/* Makes the thread's session from its slots. For the boot processor, before the window. */
void thread_prepare(const Thread *thread);
