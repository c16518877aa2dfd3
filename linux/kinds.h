/* Sorts Linux's processors by their kind of core. */
#pragma once

#include "linux/sysfs.h"
#include "runner/cpu/identity.h"

/* Removes from `cpus` the first processor and all others of its kind, and returns those. */
CpuSet kinds_take_first(CpuSet *cpus, void (*identify_cpu)(unsigned number, Identity *identity));
