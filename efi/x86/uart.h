/* The 16550 that carries the log. */
#pragma once

#include "runner/lib/line.h"
#include "runner/plan/options.h"

/* Takes the port that is wanted, or finds one, and describes it in `name`. Without one the rest does nothing.
 */
void uart_start(Port wanted, const void *acpi_root, Line *name);

/* 0 if the speed is as the firmware left it. */
unsigned uart_baud(void);

void uart_write(Text text);
/* A byte that has arrived, or -1. */
int uart_read(void);
/* Waits until the last bit has left, which a reset would cut off. */
void uart_drain(void);
