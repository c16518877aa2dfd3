/* Windows, in which a core counts instructions, branches, loads or stores, and the faults that strike them.
 */
#pragma once

#include "bits.h"

struct cpu;

/* On either thread of the processor's core. */
bool window_is_open(const struct cpu *cpu);

/* Call after the write that has opened one. */
void window_opened(struct cpu *cpu);
