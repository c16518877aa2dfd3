/* A window with overflows or PEBS records, which Linux hands over as samples. */
#pragma once

#include "linux/events.h"

/* Sets the window's overflows or records, its `end` and its `duration`. */
Validity samples_window(Thread *thread, const EventGroup *events);

/* The records that Linux's PEBS buffer takes before it interrupts, with some to spare. */
uint64_t samples_pebs_buffer_holds(const Core *core);
