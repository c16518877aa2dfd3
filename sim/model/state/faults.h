/* Faults that no vendor lists, injected by name. */
#pragma once

#include "model/bits.h"

enum fault {
#define FAULT(id, ...) FAULT_##id,
#include "faults.def"
#undef FAULT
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
