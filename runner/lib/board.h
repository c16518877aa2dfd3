/* What a board says of itself: its names, as in SMBIOS, and the time of day. */
#pragma once

#include "runner/lib/text.h"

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

static inline void board_set_name(Board *board, unsigned which, Text name)
{
    name = text_trim(name);
    __builtin_memcpy(board->names[which], name.start, MIN(name.length, sizeof board->names[0] - 1));
}

typedef struct {
    unsigned year; /* 0 if the clock cannot be read */
    unsigned month, day, hour, minute, second;
} Date;
