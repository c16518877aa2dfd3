/* The periods of repeated sampling, chosen as Linux's perf does. Needs no hardware. */
#pragma once

#include "runner/lib/base.h"

typedef struct {
    int64_t period, shortest, alignment;
    int64_t left;  /* events until the next sample is due; never rounded */
    int64_t armed; /* events until the next interrupt */
} Pacer;

Pacer pacer_start(int64_t period, int64_t minimum, int64_t alignment);

/* Takes the events counted since the last interrupt, and sets `armed`. Returns whether a sample was due. */
bool pacer_step(Pacer *pacer, int64_t counted);
