/* The bare machine's output: the screen, the UART and the log's file on the stick. */
#pragma once

#include "efi/platform.h"
#include "runner/plan/options.h"

void console_start(const Platform *platform, Port uart);

/* Says where the log is, and leaves the screen to be read for so long before the ending. */
void console_finish(Ending ending, uint64_t seconds);
