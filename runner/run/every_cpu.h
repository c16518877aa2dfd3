/* Runs a trial on every processor of one kind. Those on which it comes out alike share a record. */
#pragma once

#include "runner/measure/trial.h"

/* As trial_run. The trial's core stands for the kind, and its `thread` is not used. */
Verdict every_cpu_run(const Machine *machine, const Trial *trial, uint64_t until);
