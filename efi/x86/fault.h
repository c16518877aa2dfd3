/* An exception that ended some work, or the alarm that did. */
#pragma once

#include "lib/base.h"

typedef struct {
    bool happened, by_msr;
    unsigned vector; /* VECTOR_ALARM if time ran out */
    uint32_t msr;
    uint64_t rip;
} Fault;

/* What the processor pushes for an exception or an interrupt. */
typedef struct {
    uint64_t rip, cs, rflags, rsp, ss;
} Frame;
