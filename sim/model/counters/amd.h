/*
 * AMD's core counters: legacy, PerfCtrExtCore and PerfMonV2.
 *
 * With the Merge event enabled on an odd counter, the even one before it takes 8 bits a cycle in place of 4,
 * and has 64 bits, of which the odd one holds the top 16 (Linux 5738891229a2, and the PPR's "Large Increment
 * per Cycle Events"). A select with HostOnly or GuestOnly counts nothing while SVM is off (Linux
 * 1018faa6cf23).
 */
#pragma once

#include "model/state/core_type.h"

extern const struct pmu_ops amd_ops;
