/* Runs the plan's checks on one core, and keeps the tally that the screen shows. */
#pragma once

#include "runner/run/choice.h"

typedef struct {
    uint64_t trials, deviating, invalid;
} Score;

void checks_run(const Plan *plan, const Machine *machine, const Core *core, Duties duties, Score *score);

/* Shows the first few deviations again, as the checks' progress has scrolled by. */
void checks_show_deviations(void);
