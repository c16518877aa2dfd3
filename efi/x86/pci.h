/* Serial ports on PCI, such as the one behind Intel AMT's serial-over-LAN. */
#pragma once

#include "runner/plan/options.h"

#define PCI_FUNCTIONS 0x10000

/* The first 16550 at or after this function, or PCI_FUNCTIONS. */
unsigned pci_find_uart(unsigned first);

/* Turns on the function's first BAR, and gives it as a port. PORT_NONE if there is none. */
Port pci_open_uart(unsigned function);
