/* One run of a plan, in the steps that a machine's main program takes. */
#pragma once

#include "runner/plan/delivery.h"
#include "runner/window/core.h"

Text run_builtin_plan(void);

/* Reads a plan; one whose `start` is NULL could not be read. A mistake is kept for run_begin. */
const Plan *run_open(Text text);

/* Offers to take another plan from the host for so long, and opens that. */
void run_listen(uint64_t seconds, Attempt *attempt);

/* Starts the log. `runner` is NULL for the firmware. False if the plan has a mistake, which is logged. */
bool run_begin(uint32_t boot, const Attempt *attempt, const char *runner);

/* Runs the checks on the cores that the plan chooses. Returns the status for run_end. */
const char *run_cores(Machine *machine);
void run_end(const char *status);

/* A hash of the runner's sources, the same on every machine. */
extern const char build_id[];
/* Names a boot in its records. */
uint32_t run_new_boot_id(void);
