/* An exception that ended some work, or the alarm that did. */
#pragma once

#include "runner/lib/base.h"

#define VECTOR_ALARM         0xf1
#define VECTOR_EMPTY_HANDLER 0x80 /* open to ring 3 */
#define VECTOR_SHUT          0x81 /* to ring 3, whose kernel goes on after the #GP */

typedef struct {
    bool happened, by_msr;
    unsigned vector; /* VECTOR_ALARM if time ran out */
    uint32_t msr;
    uint64_t rip;
} Fault;
