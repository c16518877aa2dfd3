/* The faults that strike a window as it opens. */
#pragma once

#include "model/state/cpu.h"

/* Call after the write that has opened one. */
void disturb_window(struct cpu *cpu);
