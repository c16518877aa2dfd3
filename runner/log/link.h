/* Offers to take a plan from the host (docs/formats.md). */
#pragma once

#include "runner/plan/delivery.h"

/* Replaces `plan` and fills in `attempt` if a host answers within `seconds`. */
void link_listen(uint64_t seconds, const char *build, Text *plan, Attempt *attempt);
