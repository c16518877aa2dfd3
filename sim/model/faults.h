/* Faults that no vendor lists, injected by name. */
#pragma once

#include "bits.h"

enum fault { FAULT_OVERCOUNT, FAULT_DEAD_COUNTER, FAULT_SKID, FAULT_STUCK_MODE, FAULTS };

struct fault_kind {
    const char *name;
    uint32_t min, max;
    const char *description;
};

extern const struct fault_kind fault_kinds[FAULTS];
