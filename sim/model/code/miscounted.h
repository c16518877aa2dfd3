/* The instructions that some chip is known to miscount. */
#pragma once

#include "model/code/operands.h"

/* Its signal, or 0. */
uint8_t miscounted_signal(const struct encoding *encoding);
