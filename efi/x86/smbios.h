/* What SMBIOS says of the board and its firmware. No serial number is read. Needs no hardware. */
#pragma once

#include "lib/text.h"

enum {
    SYSTEM_VENDOR,
    SYSTEM_NAME,
    BOARD_VENDOR,
    BOARD_NAME,
    BIOS_VENDOR,
    BIOS_VERSION,
    BIOS_DATE,
    BOARD_NAMES
};

typedef struct {
    char names[BOARD_NAMES][65]; /* empty if unknown */
} Board;

/* The entry point in so many bytes of a BIOS's memory, or NULL. */
const void *smbios_search(const uint8_t *bytes, size_t size);

/* `entry` may be NULL. */
void smbios_read(const void *entry, Board *board);

static inline void board_set_name(Board *board, unsigned which, Text name)
{
    name = text_trim(name);
    __builtin_memcpy(board->names[which], name.start, MIN(name.length, sizeof board->names[0] - 1));
}
