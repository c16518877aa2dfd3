/*
 * The passing of time: the counters hear of what retired, threads halt, and interrupts arrive.
 *
 * Assumed: core and reference cycles run at the rate of one common clock. A thread is inactive until it
 * first runs, and from HLT or MWAIT to its next instruction; one that INIT stops stays active until it next
 * halts. A halted thread is in no ring.
 */
#pragma once

#include "model/state/cpu.h"

/* Takes no SMI, so SMM's handler runs on it too. */
void clock_advance(struct machine *machine, const struct span *span);

void cpu_halt(struct cpu *cpu);
void cpu_stop(struct cpu *cpu);
