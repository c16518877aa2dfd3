/* Bounds or interrupts code with the APIC timer, which the firmware may be using too. */
#pragma once

#include "efi/x86/cpu.h"

/* As cpu_guard, but when the time is up the fault is VECTOR_ALARM. No other interrupt is let in. */
bool alarm_guard(Cpu *cpu, uint64_t microseconds, void (*work)(void *), void *argument);

/*
 * As cpu_guard, with timer interrupts at drawn moments, of which it sets `cpu->ticks_in_ring_3`. An earlier
 * alarm_guard has measured the timer's rate.
 */
bool alarm_guard_with_ticks(Cpu *cpu, void (*work)(void *), void *argument);

/* Called from asm/. */
void alarm_tick(Cpu *cpu, const Frame *frame);
