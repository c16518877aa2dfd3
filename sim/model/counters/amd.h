/*
 * AMD's core counters: legacy, PerfCtrExtCore and PerfMonV2.
 *
 * With the Merge event enabled on an odd counter, the even one before it takes 8 bits a cycle in place of 4,
 * and has 64 bits, of which the odd one holds the top 16 (Linux 5738891229a2, and the PPR's "Large Increment
 * per Cycle Events"). A select with HostOnly or GuestOnly counts nothing while SVM is off (Linux
 * 1018faa6cf23).
 */
#pragma once

#include "model/chip/pmu.h"
#include "model/flaws/flaws.h"

enum { AMD_LEGACY_COUNTERS = 4, AMD_MAX_COUNTERS = 6 };

struct amd_counter {
    uint64_t value, select;
    uint64_t period;      /* from the value last loaded to the overflow */
    uint16_t code, umask; /* of its event, while the tap is open */
    bool interrupts, is_modelled;
    bool is_merged; /* with the next */
    struct tap tap;
    struct flaws flaws;
};

struct amd_pmu {
    struct amd_counter counters[AMD_MAX_COUNTERS];
    uint64_t global_ctrl, status;
    bool svm_is_on; /* whatever runs the code keeps this up to date */
};

extern const struct pmu_ops amd_ops;
