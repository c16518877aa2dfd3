/* Lays out a window for one point of a sweep, has the machine run it, and says whether it is valid. */
#pragma once

#include "runner/window/window.h"

/* Whether this core can run the point. See machine_can_run for `objection`. */
bool window_is_possible(const Core *core, const Group *group, const Point *point, const char **objection);

/* Lays out a window of `scale` times the point's turns. There is one at a time. */
Window *window_prepare(const Core *core, const Group *group, const Point *point, unsigned scale,
                       bool companions);

Validity window_run(Window *window);
