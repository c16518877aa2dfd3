/*
 * SYSCALL for kernels in ring 3. Linux's mmap gives one page that faults when its first byte is touched.
 * Any other call returns 0.
 */
#pragma once

#include "efi/x86/cpu.h"

/* After paging_start. False if memory ran out. */
bool system_calls_start(void);

/* As cpu_guard, with SYSCALL enabled meanwhile. */
bool system_calls_guard(Cpu *cpu, void (*work)(void *), void *argument);
