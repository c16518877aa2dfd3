/* The layouts are those that Linux reads in drivers/firmware/dmi_scan.c. */
#include "efi/x86/smbios.h"

enum { V3_SIZE = 12, V3_ADDRESS = 16, V2_SIZE = 22, V2_ADDRESS = 24, ENTRY_SIZE = 32, ENTRY_ALIGNMENT = 16 };
enum { TYPE_BIOS = 0, TYPE_SYSTEM = 1, TYPE_BOARD = 2, TYPE_END = 127, HEADER_SIZE = 4 };

/* Where a structure has the number of each name's string. */
static const struct {
    uint8_t type, offset;
} fields[BOARD_NAMES] = {
    [SYSTEM_VENDOR] = {TYPE_SYSTEM, 4}, [SYSTEM_NAME] = {TYPE_SYSTEM, 5}, [BOARD_VENDOR] = {TYPE_BOARD, 4},
    [BOARD_NAME] = {TYPE_BOARD, 5},     [BIOS_VENDOR] = {TYPE_BIOS, 4},   [BIOS_VERSION] = {TYPE_BIOS, 5},
    [BIOS_DATE] = {TYPE_BIOS, 8},
};

static bool is_version_3(const uint8_t *entry)
{
    return __builtin_memcmp(entry, "_SM3_", 5) == 0;
}

static bool is_version_2(const uint8_t *entry)
{
    return __builtin_memcmp(entry, "_SM_", 4) == 0 && __builtin_memcmp(entry + 16, "_DMI_", 5) == 0;
}

const void *smbios_search(const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + ENTRY_SIZE <= size; at += ENTRY_ALIGNMENT)
        if (is_version_2(bytes + at) ||
            (is_version_3(bytes + at) && !(load_bytes(bytes + at + V3_ADDRESS, 8) >> 32)))
            return bytes + at;
    return NULL;
}

/* The strings each end in a NUL, and are numbered from 1. */
static Text string_at(Text strings, unsigned number)
{
    for (size_t start = 0, end = 0; number && end < strings.length; end++) {
        if (strings.start[end])
            continue;
        if (!--number)
            return (Text){strings.start + start, end - start};
        start = end + 1;
    }
    return text_of("");
}

void smbios_read(const void *entry, Board *board)
{
    const uint8_t *head = entry;
    if (!head || !(is_version_3(head) || is_version_2(head)))
        return;
    bool is_new = is_version_3(head);
    const uint8_t *table =
        (const uint8_t *)(is_new ? load_bytes(head + V3_ADDRESS, 8) : load_bytes(head + V2_ADDRESS, 4));
    size_t size = is_new ? load_bytes(head + V3_SIZE, 4) : load_bytes(head + V2_SIZE, 2);
    for (size_t at = 0, end;
         at + HEADER_SIZE <= size && table[at] != TYPE_END && table[at + 1] >= HEADER_SIZE; at = end + 2) {
        size_t length = table[at + 1];
        for (end = at + length; end + 1 < size && (table[end] || table[end + 1]);)
            end++;
        if (end + 1 >= size)
            return;
        Text strings = {(const char *)table + at + length, end + 1 - at - length};
        for (unsigned i = 0; i < BOARD_NAMES; i++)
            if (fields[i].type == table[at] && fields[i].offset < length && !board->names[i][0])
                board_set_name(board, i, string_at(strings, table[at + fields[i].offset]));
    }
}
