/*
 * Remembers on the stick that a run has begun. The next boot finds the mark of one that hung or reset the
 * machine, and does it again with a mark before each trial. If that stops too, the boot after it skips the
 * trial. Marking each trial from the start would wear the stick out.
 */
#pragma once

#include "runner/plan/delivery.h"

/* Adds to `attempt` what an unfinished boot of the same plan and run left. False if too many trials are lost.
 */
bool marker_start(Attempt *attempt, const char *build, uint32_t plan, uint32_t boot);

/* Whether such a boot left no word of the trial that it stopped in. */
bool marker_is_searching(void);

void marker_finish(void);
