/*
 * Architectural PEBS, which has MSRs in place of the debug store. The layouts are those of Linux's
 * arch/x86/include/asm/perf_event.h and msr-index.h. Needs no hardware.
 */
#pragma once

#include "runner/cpu/pmu.h"

#define MSR_ARCH_PEBS_BASE  0x3f4U
#define MSR_ARCH_PEBS_INDEX 0x3f5U

/* The buffer has 4 KiB times 2 to this power. Like Linux's, it is aligned to its size. */
#define ARCH_PEBS_ORDER 9
#define ARCH_PEBS_SIZE  (0x1000U << ARCH_PEBS_ORDER)
/* The reload value has 32 bits, and Linux's periods have 31. */
#define ARCH_PEBS_LONGEST_PERIOD LOW_BITS(31)

#define STATUS_ARCH_PEBS_THRESHOLD BIT(54)

/* IA32_PEBS_INDEX for an empty buffer. */
uint64_t arch_pebs_empty_index(void);
/* A counter's CFG_C. */
uint64_t arch_pebs_control(const Pmu *pmu, const Slot *slot);

/* These two take IA32_PEBS_INDEX as it is after the window. */
bool arch_pebs_is_full(uint64_t index);
/* Returns how many records it read, at most MAX_PEBS_RECORDS. */
unsigned arch_pebs_read(const uint8_t *buffer, uint64_t index, PebsRecord *records);
