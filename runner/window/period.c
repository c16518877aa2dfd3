#include "runner/window/period.h"

#define SHORTEST 2 /* some counters misbehave with a single event to go */

static void arm(Pacer *pacer)
{
    int64_t wanted = MAX(pacer->left, pacer->shortest);
    pacer->armed = wanted - wanted % pacer->alignment;
}

Pacer pacer_start(int64_t period, int64_t minimum, int64_t alignment)
{
    int64_t shortest = MAX(minimum, MAX(alignment, SHORTEST));
    Pacer pacer = {.period = period, .shortest = shortest, .alignment = alignment, .left = period};
    arm(&pacer);
    return pacer;
}

bool pacer_step(Pacer *pacer, int64_t counted)
{
    pacer->left -= counted;
    bool due = pacer->left <= 0;
    if (due)
        pacer->left = pacer->left <= -pacer->period ? pacer->period : pacer->left + pacer->period;
    arm(pacer);
    return due;
}
