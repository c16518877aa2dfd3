/* The faults that strike a window as it opens. */
#pragma once

struct cpu;

/* Call after the write that has opened one. */
void disturb_window(struct cpu *cpu);
