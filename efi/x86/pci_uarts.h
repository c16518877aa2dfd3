/* Serial cards whose first port is not at the start of their first BAR. Needs no hardware. */
#pragma once

#include "runner/lib/base.h"

/* `identity` is the function's first configuration word: its device, and below that its vendor. */
uint64_t pci_uart_offset(uint32_t identity, bool in_memory);
