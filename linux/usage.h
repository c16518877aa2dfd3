/* Tells whether Linux took the processor from the calling thread, or mapped a page for it. */
#pragma once

#include "runner/window/window.h"

typedef struct {
    long switches, page_faults;
} Usage;

Usage usage_now(void);

/* What has happened to the thread between the two moments. */
Validity usage_verdict(const Thread *thread, Usage before, Usage after);
