/* Runs a check's `scan` and `event` lines: each event in each of the scans that stand before it. */
#pragma once

#include "runner/window/core.h"

/* `reader` stands after the check's line. Returns the number of trials, of which each batch is one. */
uint64_t scans_run(const Plan *plan, const Core *core, Text id, PlanReader reader);
