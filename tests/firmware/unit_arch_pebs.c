/* The records are laid out by hand, from the structures in Linux's arch/x86/include/asm/perf_event.h. */
#include "efi/pmu/arch_pebs.h"
#include "tests/firmware/expect.h"

#define BASIC     BIT(63)
#define MEMORY    BIT(62)
#define REGISTERS BIT(61)
#define CONTINUES BIT(31)

static uint64_t words[ARCH_PEBS_SIZE / 8];
static PebsRecord records[MAX_PEBS_RECORDS];
static uint64_t written;

static uint64_t *fragment(uint64_t groups, uint64_t size)
{
    uint64_t *start = words + written / 8;
    start[0] = groups | size;
    written += size;
    return start + 2;
}

static unsigned read(void)
{
    return arch_pebs_read((const uint8_t *)words, arch_pebs_empty_index() | written, records);
}

int main(void)
{
    EXPECT(read() == 0);
    uint64_t *at = fragment(BASIC | MEMORY | REGISTERS, 16 + 48 + 64 + 160);
    at[0] = 0x1000, at[1] = BIT(33), at[6 + 8 + 1] = 0x1002, at[6 + 8 + 17] = 7;
    fragment(0, 32);
    at = fragment(BASIC | CONTINUES, 16 + 48);
    at[0] = 0x2000, at[1] = 1;
    fragment(0, 16);
    at = fragment(REGISTERS, 16 + 160);
    at[1] = 0x2002, at[17] = 6;
    /* The rest of a record whose start is lost belongs to no other. */
    at = fragment(REGISTERS, 16 + 160);
    at[1] = 0x3002, at[17] = 5;
    EXPECT(read() == 2);
    EXPECT(records[0].address == 0x1000 && records[0].counters == BIT(33));
    EXPECT(records[0].rip == 0x1002 && records[0].turns_left == 7);
    EXPECT(records[1].address == 0x2000 && records[1].rip == 0x2002 && records[1].turns_left == 6);

    /* Nothing is read past a fragment that is too short for its groups. */
    fragment(BASIC | REGISTERS, 64);
    fragment(BASIC, 64);
    EXPECT(read() == 2);

    for (written = 0; !arch_pebs_is_full(arch_pebs_empty_index() | written);)
        fragment(BASIC, 64);
    EXPECT(written == ARCH_PEBS_SIZE - 4096 && read() == MAX_PEBS_RECORDS);
    EXPECT(arch_pebs_is_full(BIT(31)));
    EXPECT(field(arch_pebs_empty_index(), 58, 36) == (ARCH_PEBS_SIZE - 4096) >> 4);

    Slot slot = {.preload = LOW_BITS(48) - 99};
    EXPECT(arch_pebs_control(&(Pmu){0}, &slot) == (BIT(63) | REGISTERS | 0xffffff9c));
    EXPECT(arch_pebs_control(&(Pmu){.pebs_is_basic = true}, &slot) == (BIT(63) | 0xffffff9c));
}
