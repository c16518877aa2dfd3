/* Faults that no vendor lists, injected by name. */
#pragma once

#include "model/bits.h"

enum fault {
    FAULT_OVERCOUNT,
    FAULT_DEAD_COUNTER,
    FAULT_SKID,
    FAULT_STUCK_MODE,
    FAULT_NO_ANY_THREAD,
    FAULT_ALWAYS_ALONE,
    FAULT_PDIR_SHADOW,
    FAULT_MIN_PERIOD,
    FAULT_THREAD_FILTER,
    FAULT_SWAP_PMI,
    FAULT_SMI,
    FAULT_FIRMWARE_COUNTERS,
    FAULT_X2APIC,
    FAULT_RESET,
    FAULT_HANG,
    FAULT_DEAF_CPU,
    FAULT_DRIFT,
    FAULT_PERIOD_ALIGN,
    FAULT_NOISE,
    FAULT_RARE,
    FAULT_SEED,
    FAULT_RANDOM_SMI,
    FAULT_SMI_INTERVAL,
    FAULT_FOREIGN_NMI,
    FAULT_STRAY_WAKE,
    FAULT_LOST_WRITE,
    FAULT_PEBS_FLOOD,
    FAULT_PEBS_SILENT,
    FAULT_PEBS_ONLY,
    FAULT_ONLY_CORE,
    FAULT_DOUBLE_OPCODE,
    FAULT_NARROW_COUNTERS,
    FAULT_LAX_REGISTERS,
    FAULT_SHORT_RDPMC,
    FAULT_NO_GLOBAL_CONTROL,
    FAULT_STICKY_STATUS,
    FAULT_ALWAYS_ENABLED,
    FAULT_NO_RING_FILTER,
    FAULT_NO_COUNTER_MASK,
    FAULT_NO_FREEZE,
    FAULT_NO_BRANCH_FILTER,
    FAULT_NO_PEBS_GROUPS,
    FAULT_SLOW_IBS,
    FAULT_MISREAD,
    FAULT_WRONG_ADDRESS,
    FAULTS,
};

/* The values of FAULT_THREAD_FILTER. */
enum { FILTER_IGNORES_THREAD = 1, FILTER_ALWAYS_SPECIFIC = 2 };

struct fault_kind {
    const char *name;
    uint32_t min, max;
    const char *description;
    bool is_shared; /* it belongs to the whole machine, so `only-core` leaves it alone */
};

extern const struct fault_kind fault_kinds[FAULTS];
