#include "efi/x86/amd_microcode.h"

#define CONTAINER_MAGIC 0x414d44U

enum { CONTAINER_HEADER = 12, TABLE_SIZE = 8, TABLE_ENTRY = 16, ENTRY_ID = 12 };
enum { SECTION_HEADER = 8, SECTION_SIZE = 4, SECTION_OF_PATCH = 1 };
enum { PATCH_HEADER = 64, PATCH_REVISION = 4, PATCH_CHIPSET = 16, PATCH_ID = 24 };
enum { FIRST_ZEN = 0x17 };

/*
 * For each processor, the last revision with the signature that EntrySign broke. Only the BIOS can take a
 * chip past it, and no patch loads across it in either direction. The numbers are those of
 * get_cutoff_revision.
 */
static const uint32_t cutoffs[] = {
    0x8001277, 0x800820f, 0x830107c, 0x860010e, 0x8608108, 0x8701034, 0x8a0000a, 0xa00107a, 0xa0011da,
    0xa001243, 0xa00820e, 0xa101153, 0xa10124e, 0xa108109, 0xa20102f, 0xa201212, 0xa404109, 0xa500013,
    0xa60120a, 0xa704109, 0xa705208, 0xa708009, 0xa70c009, 0xaa00116, 0xaa00218, 0xb002146, 0xb008111,
    0xb101046, 0xb204031, 0xb404031, 0xb404101, 0xb600031, 0xb608031, 0xb700031,
};

static bool is_across_cutoff(uint32_t current, uint32_t revision)
{
    for (size_t i = 0; i < LENGTH(cutoffs); i++)
        if (cutoffs[i] >> 8 == current >> 8)
            return (current <= cutoffs[i]) != (revision <= cutoffs[i]);
    return false;
}

/* From Zen on, a revision spells out its processor. Before, the container's table gives each an ID. */
static bool is_for(const uint8_t *patch, const uint8_t *container, uint32_t signature)
{
    uint32_t revision = load_u32(patch + PATCH_REVISION);
    if (field(signature, 27, 20) + 0xf >= FIRST_ZEN)
        return signature == (field(revision, 31, 20) << 16 | 0xf00 | field(revision, 15, 8));
    const uint8_t *table = container + CONTAINER_HEADER;
    for (size_t at = 0; at + TABLE_ENTRY <= load_u32(container + TABLE_SIZE); at += TABLE_ENTRY)
        if (load_u32(table + at) == signature)
            return load_bytes(table + at + ENTRY_ID, 2) == load_bytes(patch + PATCH_ID, 2);
    return false;
}

Microcode amd_microcode_find(const uint8_t *bytes, size_t size, uint32_t signature, uint32_t current)
{
    Microcode newest = {0};
    const uint8_t *container = NULL;
    for (size_t at = microcode_intel_bytes(bytes, size); at < size && size - at >= CONTAINER_HEADER;) {
        if (load_u32(bytes + at) == CONTAINER_MAGIC) {
            container = bytes + at;
            at += CONTAINER_HEADER + (size_t)load_u32(container + TABLE_SIZE);
            continue;
        }
        const uint8_t *patch = bytes + at + SECTION_HEADER;
        size_t length = load_u32(bytes + at + SECTION_SIZE);
        if (!container || load_u32(bytes + at) != SECTION_OF_PATCH || length < PATCH_HEADER ||
            length > size - at - SECTION_HEADER)
            break;
        int32_t revision = (int32_t)load_u32(patch + PATCH_REVISION);
        if (!load_bytes(patch + PATCH_CHIPSET, 8) && is_for(patch, container, signature) &&
            !is_across_cutoff(current, revision) && (!newest.data || revision > newest.revision))
            newest = (Microcode){patch, revision, length};
        at += SECTION_HEADER + length;
    }
    return newest;
}
