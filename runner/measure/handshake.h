/*
 * What the two siblings do around a window. The measuring thread gives orders and the sibling answers with
 * its state; both only ever rise. The order of events rests on these handshakes, never on time.
 */
#pragma once

#include "runner/window/window.h"

void handshake_measurer(Window *window);
void handshake_sibling(Window *window);
