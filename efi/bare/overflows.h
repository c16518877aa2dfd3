/* A window's overflow interrupts on the bare machine: arming the NMI handler, and reading what it noted. */
#pragma once

#include "runner/window/window.h"

/* False if there is no memory. */
bool overflows_start(void);

/* Whether the window's interrupts are meant for this thread. */
bool overflows_come_to(const Thread *thread);

/* The period to load first. */
uint64_t overflows_first_period(const Window *window);

/* For the measuring thread, in this order. Disarming is safe at any time. */
void overflows_arm(const Window *window);
void overflows_await(Window *window);
void overflows_disarm(Window *window);

/* For the boot processor, afterwards. Fills in the window's overflows. False if one was a foreign NMI. */
bool overflows_collect(Window *window);
