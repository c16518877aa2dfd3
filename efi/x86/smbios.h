/* What SMBIOS says of the board and its firmware. No serial number is read. Needs no hardware. */
#pragma once

#include "runner/lib/board.h"

/* The entry point in so many bytes of a BIOS's memory, or NULL. */
const void *smbios_search(const uint8_t *bytes, size_t size);

/* `entry` may be NULL. */
void smbios_read(const void *entry, Board *board);
