/* Times Linux's overflow handler from outside, as the gap that it leaves in a loop. */
#pragma once

#include "linux/cores.h"

/*
 * The median of a few interrupts on this processor, or 0 if none came. It errs on the long side. They stop
 * early if they are far above `allowed_ns`, so that they do not lift Linux's average over that.
 */
uint64_t interrupt_time_ns(const PerfPmu *pmu, uint64_t allowed_ns);
