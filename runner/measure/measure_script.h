#pragma once

#include "runner/window/core.h"

/* The log's `skip` for a group whose script cannot run here, or whose `when` does not hold; else NULL. */
const char *script_obstacle(const Core *core, const Group *group);
