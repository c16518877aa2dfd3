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

static bool sums_to_zero(const uint8_t *bytes, size_t size)
{
    uint32_t sum = 0;
    for (size_t i = 0; i + 4 <= size; i += 4)
        sum += load_u32(bytes + i);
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
    if (fits(load_u32(update + SIGNATURE), load_u32(update + PLATFORMS), signature, platform_id))
        return true;
    const uint8_t *table = update + main_size;
    size_t size = total - main_size;
    if (size < EXTENDED_HEADER || !sums_to_zero(table, size))
        return false;
    for (size_t i = 0, at = EXTENDED_HEADER; i < load_u32(table) && at + EXTENDED_ENTRY <= size;
         i++, at += EXTENDED_ENTRY)
        if (fits(load_u32(table + at), load_u32(table + at + EXTENDED_PLATFORMS), signature, platform_id))
            return true;
    return false;
}

static size_t main_size_of(const uint8_t *update)
{
    return HEADER_SIZE +
           (load_u32(update + DATA_SIZE) ? load_u32(update + DATA_SIZE) : (size_t)OLD_DATA_SIZE);
}

/* 0 unless the bytes begin with a whole update. */
static size_t total_size_of(const uint8_t *bytes, size_t size)
{
    if (size < HEADER_SIZE || load_u32(bytes + VERSION) != 1 || load_u32(bytes + LOADER) != 1)
        return 0;
    size_t total = load_u32(bytes + DATA_SIZE) ? load_u32(bytes + TOTAL_SIZE) : main_size_of(bytes);
    return total < main_size_of(bytes) || total > size || total % SIZE_UNIT ? 0 : total;
}

size_t microcode_intel_bytes(const uint8_t *bytes, size_t size)
{
    size_t at = 0;
    for (size_t total; (total = total_size_of(bytes + at, size - at));)
        at += total;
    return at;
}

Microcode microcode_find(const uint8_t *bytes, size_t size, uint32_t signature, unsigned platform_id)
{
    Microcode newest = {0};
    for (size_t total; (total = total_size_of(bytes, size)); bytes += total, size -= total) {
        size_t main_size = main_size_of(bytes);
        int32_t revision = (int32_t)load_u32(bytes + REVISION);
        if (sums_to_zero(bytes, main_size) && is_for(bytes, main_size, total, signature, platform_id) &&
            (!newest.data || revision > newest.revision))
            newest = (Microcode){bytes + HEADER_SIZE, revision, total - HEADER_SIZE};
    }
    return newest;
}
