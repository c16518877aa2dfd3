/* The PEBS assist: record formats 1 to 3 (SDM 18.8.1.1, 18.11.2, 18.13.1). */
#pragma once

#include "intel.h"

/* Writes the record of an armed counter and reloads it. Returns whether the buffer's threshold PMI is due. */
bool pebs_assist(struct cpu *cpu, struct intel_counter *counter, uint64_t eventing_ip);
