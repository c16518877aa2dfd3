/*
 * Starts the other processors and gives them work. pmuvet does this itself because MP Services need not run a
 * sibling beside the boot processor, nor halt an idle one. Between jobs a processor sits in CLI and HLT.
 */
#pragma once

#include "efi/x86/cpu.h"

/* The start of asm/trampoline.asm. */
typedef struct {
    uint16_t jump;
    uint32_t page_table, cr4;
    void *stack;
    Cpu *cpu;
    void (*entry)(Cpu *cpu);
} Trampoline;

typedef void (*Job)(Cpu *cpu, void *argument);

/*
 * Starts each of `cpus` but the first, which is the caller. Those that answer have `started` set. The page
 * below 1 MiB is only borrowed, now and for each restart: its bytes are put back.
 */
void smp_start(Cpu *cpus, unsigned count, void *low_page);

/* Wakes a processor that is in signal_and_park, or is about to be. */
void smp_kick(Cpu *cpu);

/*
 * Both start a processor again if it does not answer, as when the firmware has taken it back. One for which
 * that keeps failing is no longer `started`.
 */

/* False if the job was not taken. */
bool smp_post(Cpu *cpu, Job job, void *argument);
/* False if the posted job did not finish in time. */
bool smp_join(Cpu *cpu, uint64_t microseconds);

/* Both of those, or a plain call if `cpu` is the caller. */
void smp_run(Cpu *cpu, Cpu *caller, Job job, void *argument, uint64_t microseconds);

/* In asm/wait.asm. Stores `value`, and halts until it is kicked. */
IN_ASSEMBLY void signal_and_park(Flag *signal, uint32_t value, Cpu *cpu);
