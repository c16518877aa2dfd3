/*
 * Follows execution block by block, and tells the model what retired. It adds blocks up until the model's
 * room runs out, and single-steps through the one that does not fit. Until the PMU is used it counts nothing.
 */
#pragma once

#include "block.h"
#include "model/state/cpu.h"

void tracker_init(const struct config *config, unsigned cpus);
/* Puts the model back to its state at power-on, and stops counting. */
void tracker_reset(void);
struct cpu *tracker_cpu(unsigned index);
/* Instructions counted on all processors. With `trace=total`, counting never stops once it has begun. */
uint64_t tracker_retired(void);

/* QEMU's callback at the start of every block. */
void tracker_enter(unsigned unreliable_index, void *data);

/* Lets go of all blocks. No processor may be inside one. */
void tracker_forget_blocks(void);

/* The running block gives a signal that its bytes could not tell. */
void tracker_note(enum signal signal);

/* For an instruction that the simulator takes over, in this order: */

/* The running block ends before the instruction at `rip`. The model is then up to date. */
void tracker_stop_at(uint64_t rip);
/* The instruction is a PMU access, so count from here on. */
void tracker_use_pmu(unsigned cpu);
/* It has run, and the registers show that. */
void tracker_retire(unsigned cpu, const struct instruction *instruction, uint64_t rip);
/* It was HLT or MWAIT. */
void tracker_halt(unsigned cpu);

/* The callback for an access to memory. */
void tracker_access(unsigned unreliable_index, uint32_t access, uint64_t address, void *unused);
