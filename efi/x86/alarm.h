/* Bounds code that may never end, with the APIC timer, which the firmware may be using too. */
#pragma once

#include "efi/x86/cpu.h"

/* As cpu_guard, but when the time is up the fault is VECTOR_ALARM. No other interrupt is let in. */
bool alarm_guard(Cpu *cpu, uint64_t microseconds, void (*work)(void *), void *argument);
