/* Runs a group's script on the measuring thread, in place of its window. */
#pragma once

#include "runner/window/window.h"

/* `slot` names the counter and the event that the script is about. The thread's journal undoes its writes. */
void script_measure_on(Thread *thread, const Slot *slot);
