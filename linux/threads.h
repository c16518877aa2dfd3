/* The main thread, which measures, and a second one for its sibling. */
#pragma once

#include "linux/cores.h"
#include "runner/machine.h"

/* The second thread begins with `prepare`. False if it cannot be started. */
bool threads_start(bool (*prepare)(void));

/* Both move the main thread: to this processor, or to either of this core's. */
bool threads_pin(const Cpu *cpu);
void threads_stay_on(const Core *core);

/* Pins each of the window's threads, and runs its job. Whether it stayed there is for the job to check. */
void threads_run(Window *window, ThreadJob own, ThreadJob other);
