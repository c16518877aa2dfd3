/*
 * Tells foreign NMIs from surplus overflow interrupts where these do not mask their LVT entry, as on AMD. One
 * by one they look the same. But only foreign ones also come in windows that ask for no interrupt.
 * A script's handler leaves the entry masked, so scripts need this on every processor.
 */
#pragma once

#include "runner/window/window.h"

/* For a window that has run, and in which an NMI came that was certainly not the counter's. */
void foreign_note(const Window *window);

/*
 * Runs the window with `run`, and makes it invalid if it had an interrupt that no overflow explains on a core
 * that takes foreign NMIs. Returns what `run` did.
 */
bool foreign_screen(Window *window, bool (*run)(Window *window));
