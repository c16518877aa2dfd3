/* Works out afterwards how much of a block ran, and which way it branched. */
#pragma once

#include "block.h"

/* A block that a processor has started. */
struct run {
    const struct block *block;
    unsigned cpu;
    uint64_t start;
    bool in_guest;
    bool counts_interrupts; /* by the fault of that name */
};

/*
 * Adds what retired to `sum`. The processor must be between blocks, at `rip`; `raised` says whether it has
 * taken an exception or INT n since the start. Returns false if it may have changed ring or left its guest.
 * Sets `target` if the block ended with a taken branch.
 */
bool outcome_add(const struct run *run, uint64_t rip, bool raised, struct activity *sum, uint64_t *target);
