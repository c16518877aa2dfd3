/* Which instructions Intel's FP_ARITH_INST_RETIRED counts, by its description in Intel's perfmon. */
#pragma once

#include "model/code/activity.h"
#include "model/code/operands.h"

struct arithmetic {
    uint8_t signal, operations; /* both 0 for any other instruction */
};

struct arithmetic floating_arithmetic(const struct encoding *encoding);
