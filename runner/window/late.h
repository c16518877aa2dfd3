/* The wait for an overflow interrupt that is still owed when its window has closed. */
#pragma once

#include "runner/window/window.h"

/* Waits until `has_come`, and sets the window's `lateness`. False if the interrupt is lost. */
bool late_wait(Window *window, bool (*has_come)(void *), void *argument);
