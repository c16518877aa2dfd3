#include "runner/lib/crc32.h"

#define POLYNOMIAL 0xedb88320U

uint32_t crc32_of(Text text)
{
    static uint32_t table[256];
    if (!table[1]) {
        for (uint32_t i = 0; i < LENGTH(table); i++) {
            uint32_t entry = i;
            for (int bit = 0; bit < 8; bit++)
                entry = entry >> 1 ^ (entry & 1 ? POLYNOMIAL : 0);
            table[i] = entry;
        }
    }
    uint32_t crc = ~0U;
    for (size_t i = 0; i < text.length; i++)
        crc = crc >> 8 ^ table[(uint8_t)(crc ^ (uint8_t)text.start[i])];
    return ~crc;
}
