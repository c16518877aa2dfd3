/* The Pentium 4's PMU: one set of counters, CCCRs and ESCRs a core, shared by its threads (SDM 18.15). */
#pragma once

#include "netburst_events.h"
#include "pmu.h"

struct netburst_counter {
    uint64_t value, cccr;
    struct tap tap; /* closed unless the CCCR is enabled */
    bool armed;     /* it has overflowed, and the next event interrupts */
    bool muted;     /* by the fault min-period */
    bool counted;   /* in this window */
};

struct netburst_pmu {
    struct netburst_counter counters[NETBURST_COUNTERS];
    uint64_t escrs[NETBURST_ESCR_ADDRESSES]; /* by MSR, from NETBURST_FIRST_ESCR */
};

extern const struct pmu_ops netburst_ops;
