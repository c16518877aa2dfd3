/* A window that only counts, under Linux. */
#pragma once

#include "linux/events.h"

/* Whether a hardware interrupt in a window shows on this machine. */
bool count_sees_interrupts(void);

/* Sets the thread's `counts` and the window's `duration`. */
Validity count_window(Thread *thread, const EventGroup *events);
