/* Turns a kernel's exception, which Linux delivers as a signal, into the trial's result. */
#pragma once

#include <stdbool.h>

/* For each thread, once. False if it fails. */
bool signals_start(void);
