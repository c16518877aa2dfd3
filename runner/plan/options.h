/* What the plan's first line asks of the bare machine: its serial port, and what to do at the end. */
#pragma once

#include "runner/lib/base.h"

#define FASTEST_BAUD 115200

typedef struct {
    /* The last is no UART, but an I/O port at which a guest's monitor takes a whole text in one exit. */
    enum { PORT_AUTO, PORT_NONE, PORT_IO, PORT_MEMORY, PORT_PCI, PORT_MONITOR } kind;
    uint64_t address; /* PCI: bus << 8 | device << 3 | function */
    unsigned stride;  /* bytes from one memory-mapped register to the next */
    unsigned baud;    /* 0 if not given */
} Port;

typedef enum { END_WAIT, END_POWEROFF, END_REBOOT } Ending;
