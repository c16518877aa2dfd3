#include "efi/pmu/arch_pebs.h"

#define CONTROL_REGISTERS BIT(61)
#define CONTROL_ENABLE    BIT(63)

#define INDEX_FULL            BIT(31)
#define INDEX_ENABLE          BIT(32)
#define INDEX_THRESHOLD_SHIFT 32 /* of an offset in bytes, which is a multiple of 16 */
/* A record can take a page, so Linux leaves one after the threshold. */
#define THRESHOLD (ARCH_PEBS_SIZE - 0x1000)

#define HEADER_CONTINUES BIT(31)
#define HEADER_REGISTERS BIT(61)
#define HEADER_MEMORY    BIT(62)
#define HEADER_BASIC     BIT(63)

/* In bytes: the groups' sizes, in their order in a fragment, and the places of fields within a group. */
enum { HEADER_SIZE = 16, BASIC_SIZE = 48, MEMORY_SIZE = 64, REGISTERS_SIZE = 160 };
enum { BASIC_ADDRESS = 0, BASIC_COUNTERS = 8, REGISTERS_RIP = 8, REGISTERS_R15 = 136 };

uint64_t arch_pebs_empty_index(void)
{
    return INDEX_ENABLE | (uint64_t)THRESHOLD << INDEX_THRESHOLD_SHIFT;
}

uint64_t arch_pebs_control(const Pmu *pmu, const Slot *slot)
{
    return CONTROL_ENABLE | (pmu->pebs_is_basic ? 0 : CONTROL_REGISTERS) | (uint32_t)slot->preload;
}

static uint64_t bytes_written(uint64_t index)
{
    return field(index, 26, 4) << 4;
}

bool arch_pebs_is_full(uint64_t index)
{
    return index & INDEX_FULL || bytes_written(index) >= THRESHOLD;
}

/*
 * As in Linux's intel_pmu_drain_arch_pebs, a record is one fragment or several, of which the first has the
 * basic group. A fragment with no group is padding.
 */
unsigned arch_pebs_read(const uint8_t *buffer, uint64_t index, PebsRecord *records)
{
    const uint8_t *end = buffer + MIN(bytes_written(index), ARCH_PEBS_SIZE);
    unsigned count = 0;
    bool is_open = false; /* the last record has more fragments */
    for (const uint8_t *at = buffer; at < end;) {
        uint64_t header = load_bytes(at, 8), size = field(header, 15, 0);
        unsigned registers = HEADER_SIZE + (header & HEADER_BASIC ? BASIC_SIZE : 0) +
                             (header & HEADER_MEMORY ? MEMORY_SIZE : 0);
        if (size < registers + (header & HEADER_REGISTERS ? REGISTERS_SIZE : 0) ||
            size > (uint64_t)(end - at))
            break;
        if (header & HEADER_BASIC) {
            if (count == MAX_PEBS_RECORDS)
                break;
            uint64_t address = load_bytes(at + HEADER_SIZE + BASIC_ADDRESS, 8);
            records[count++] = (PebsRecord){.rip = address,
                                            .address = address,
                                            .counters = load_bytes(at + HEADER_SIZE + BASIC_COUNTERS, 8)};
            is_open = true;
        }
        if (is_open && header & HEADER_REGISTERS) {
            records[count - 1].rip = load_bytes(at + registers + REGISTERS_RIP, 8);
            records[count - 1].turns_left = load_bytes(at + registers + REGISTERS_R15, 8);
        }
        is_open &= header & HEADER_CONTINUES || header == size;
        at += size;
    }
    return count;
}
