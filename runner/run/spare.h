/* Moves a group off the counters that the machine's firmware uses, to those of its `spare` (docs/formats.md).
 */
#pragma once

#include "runner/plan/group.h"
#include "runner/window/core.h"

/* Returns the group's fields as they now are. `index` is its number among those that run together. */
Text spare_move(const Core *core, Group *group, Text fields, unsigned index);

/* Whether one of the group's steps would change a counter that the firmware uses. */
bool spare_steps_intrude(const Core *core, const Group *group);

/* Whether the group has a counter that the firmware uses. */
bool spare_is_lacking(const Core *core, const Group *group);
