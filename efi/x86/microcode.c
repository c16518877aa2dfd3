#include "efi/x86/microcode.h"

enum {
    VERSION = 0,
    REVISION = 4,
    SIGNATURE = 12,
    LOADER = 20,
    PLATFORMS = 24,
    DATA_SIZE = 28,
    TOTAL_SIZE = 32
};
enum { HEADER_SIZE = 48, OLD_DATA_SIZE = 2000, SIZE_UNIT = 1024 };
enum { EXTENDED_HEADER = 20, EXTENDED_ENTRY = 12, EXTENDED_PLATFORMS = 4 };

static uint32_t word(const uint8_t *at)
{
    return load_bytes(at, 4);
}

static bool sums_to_zero(const uint8_t *bytes, size_t size)
{
    uint32_t sum = 0;
    for (size_t i = 0; i + 4 <= size; i += 4)
        sum += word(bytes + i);
    return !sum;
}

/* An update for the oldest processors names no platform. */
static bool fits(uint32_t its_signature, uint32_t platforms, uint32_t signature, unsigned platform_id)
{
    return its_signature == signature && (!platforms || platforms >> platform_id & 1);
}

static bool is_for(const uint8_t *update, size_t main_size, size_t total, uint32_t signature,
                   unsigned platform_id)
{
    if (fits(word(update + SIGNATURE), word(update + PLATFORMS), signature, platform_id))
        return true;
    const uint8_t *table = update + main_size;
    size_t size = total - main_size;
    if (size < EXTENDED_HEADER || !sums_to_zero(table, size))
        return false;
    for (size_t i = 0, at = EXTENDED_HEADER; i < word(table) && at + EXTENDED_ENTRY <= size;
         i++, at += EXTENDED_ENTRY)
        if (fits(word(table + at), word(table + at + EXTENDED_PLATFORMS), signature, platform_id))
            return true;
    return false;
}

Microcode microcode_find(const uint8_t *bytes, size_t size, uint32_t signature, unsigned platform_id)
{
    Microcode newest = {0};
    for (size_t total; size >= HEADER_SIZE; bytes += total, size -= total) {
        size_t data_size = word(bytes + DATA_SIZE),
               main_size = HEADER_SIZE + (data_size ? data_size : OLD_DATA_SIZE);
        total = data_size ? word(bytes + TOTAL_SIZE) : main_size;
        if (word(bytes + VERSION) != 1 || word(bytes + LOADER) != 1 || total < main_size || total > size ||
            total % SIZE_UNIT)
            break;
        int32_t revision = (int32_t)word(bytes + REVISION);
        if (sums_to_zero(bytes, main_size) && is_for(bytes, main_size, total, signature, platform_id) &&
            (!newest.data || revision > newest.revision))
            newest = (Microcode){bytes + HEADER_SIZE, revision};
    }
    return newest;
}
