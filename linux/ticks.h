/* Timer interrupts for a kernel that asks for them. They run no code in ring 3, as a signal would. */
#pragma once

#include "runner/lib/base.h"

/* Starts them on the calling thread, at a drawn interval. */
void ticks_start(void);
/* Stops them, and returns how many came in ring 3: none if Linux refused. */
unsigned ticks_stop(void);
