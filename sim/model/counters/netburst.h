/* The Pentium 4's PMU: one set of counters, CCCRs and ESCRs a core, shared by its threads (SDM 18.15). */
#pragma once

#include "model/chip/pmu.h"
#include "model/counters/netburst_events.h"
#include "model/flaws/flaws.h"

struct netburst_counter {
    uint64_t value, cccr;
    struct tap tap;  /* closed unless the CCCR is enabled */
    bool armed;      /* it has overflowed, and the next event interrupts */
    uint64_t period; /* from the value last loaded to the interrupt */
    struct flaws flaws;
};

struct netburst_pmu {
    struct netburst_counter counters[NETBURST_COUNTERS];
    uint32_t last_written;                   /* MSR */
    uint64_t escrs[NETBURST_ESCR_ADDRESSES]; /* by MSR, from NETBURST_FIRST_ESCR */
};

extern const struct pmu_ops netburst_ops;

/* Whether the counter has an event selected, and the last write went to another register. */
bool netburst_is_first_write(const struct cpu *core, unsigned number);
