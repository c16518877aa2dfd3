/* The 16550 that carries the log. */
#pragma once

#include "lib/text.h"

/* Finds a port and returns its address, or 0. Without one the other functions do nothing. */
uint16_t uart_start(void);
void uart_write(Text text);
/* Waits until the last bit has left, which a reset would cut off. */
void uart_drain(void);
