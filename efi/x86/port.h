/* Where a serial port is. */
#pragma once

#include "lib/base.h"

#define FASTEST_BAUD 115200

typedef struct {
    enum { PORT_AUTO, PORT_NONE, PORT_IO, PORT_MEMORY, PORT_PCI } kind;
    uint64_t address; /* PCI: bus << 8 | device << 3 | function */
    unsigned stride;  /* bytes from one memory-mapped register to the next */
    unsigned baud;    /* 0 if not given */
} Port;
