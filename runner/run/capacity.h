#pragma once

#include "runner/window/core.h"

/*
 * The general counters that count alone, but not beside all the others. A hypervisor offers every counter,
 * though its host may hold one for itself. Logs a note if there are any.
 */
uint64_t capacity_starved(const Plan *plan, const Core *core);
