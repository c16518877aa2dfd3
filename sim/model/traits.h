/* The instructions that some chip is known to miscount. */
#pragma once

#include "activity.h"
#include "operands.h"

/* Its signal, or 0. */
uint8_t traits_signal(const struct encoding *encoding);
