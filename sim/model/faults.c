#include "faults.h"

const struct fault_kind fault_kinds[FAULTS] = {
    [FAULT_OVERCOUNT] = {"overcount", 1, 1000000,
                         "counts N extra instructions in every window, on general counters"},
    [FAULT_DEAD_COUNTER] = {"dead-counter", 0, 17, "never increments general counter N"},
    [FAULT_SKID] = {"skid", 0, 1000000, "delivers each interrupt N instructions late"},
    [FAULT_STUCK_MODE] = {"stuck-mode", 0, 3, "treats every NetBurst active-thread value as N"},
};
