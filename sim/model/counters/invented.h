/*
 * What an event of unknown meaning counts under the fault `all-events`. It is silent, or steady with or
 * without a simple formula, or noisy. The seed and the event's code alone decide which.
 */
#pragma once

#include "model/state/counters.h"

struct source invented_source(uint32_t seed, uint64_t code);
