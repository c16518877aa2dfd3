/*
 * Chips with leaf 0x23, and Zhaoxin's, against registers that exist only where the chip has them. The
 * addresses are those of Linux's msr-index.h, and the record is its struct pebs_basic and struct pebs_gprs.
 */
#include "efi/pmu/driver.h"
#include "efi/pmu/pebs.h"
#include "tests/firmware/expect.h"

#include <string.h>

static uint64_t msrs[0x1a00], before[LENGTH(msrs)];
static Pmu pmu;

static const Identity arrow_lake_p = {
    .pmu = PMU_INTEL,
    .pmu_version = 5,
    .general_counters = 0x3ff,
    .fixed_counters = 0xf,
    .counter_width = 48,
    .fixed_width = 48,
    .capabilities_msr = true,
    .debug_store = true,
    .umask2 = true,
    .equal = true,
};

static bool exists(uint32_t msr)
{
    const Identity *id = &pmu.identity;
    bool v6 = id->pmu_version >= 6;
    if (msr >= 0x1980)
        return v6 && msr < 0x1a00 && msr % 4 == 0 && id->fixed_counters >> (msr - 0x1980) / 4 & 1;
    if (msr >= 0x1900)
        return v6 && msr % 4 < 2 && id->general_counters >> (msr - 0x1900) / 4 & 1;
    if (msr - 0xc1 < 8)
        return id->general_counters >> (msr - 0xc1) & 1;
    /* Version 6 has these too, but is not to need them. */
    if (msr - 0x186 < 16)
        return !v6 && id->general_counters >> (msr - 0x186) & 1;
    if (msr - 0x4c1 < 16)
        return !v6 && id->capabilities_msr && id->general_counters >> (msr - 0x4c1) & 1;
    if (msr - 0x309 < 16)
        return !v6 && id->fixed_counters >> (msr - 0x309) & 1;
    if (msr == 0x3f1 || msr == 0x3f2 || msr == 0x600 || msr == 0x345 || msr == 0x1a0)
        return id->pmu == PMU_INTEL;
    return msr >= 0x38d && msr <= 0x390;
}

uint64_t rdmsr(uint32_t msr)
{
    EXPECT(exists(msr));
    return msrs[msr];
}

void wrmsr(uint32_t msr, uint64_t value)
{
    EXPECT(exists(msr));
    msrs[msr] = value;
}

/* With full-width writes and adaptive records. */
static const char *open_fresh(Identity identity, unsigned version, unsigned pebs_format)
{
    memset(msrs, 0, sizeof msrs);
    msrs[0x345] = BIT(13) | BIT(14) | pebs_format << 8;
    identity.pmu_version = version;
    return pmu_open(&pmu, &identity);
}

static Probe program(Session *session)
{
    Probe probe = {0};
    memcpy(before, msrs, sizeof msrs);
    session->pmu = &pmu;
    pmu.driver->program(session);
    pmu.driver->prepare_probe(session, &probe);
    EXPECT(!session->misread);
    return probe;
}

static bool restores(Session *session)
{
    journal_undo(&session->journal);
    return memcmp(before, msrs, sizeof msrs) == 0;
}

static void last_counters(unsigned version, uint32_t select, uint32_t counter, uint32_t fixed)
{
    Identity identity = arrow_lake_p;
    identity.fixed_counters = 0x177;
    EXPECT(!open_fresh(identity, version, 6) && pmu.counters == 0x77000003ff);
    EXPECT(pmu.pebs_counters == pmu.counters && pmu.no_plain_write == 0x300);

    Session session = {.slot_count = 2, .local_gate = true};
    session.slots[0] = (Slot){9, 0x110000211c4, .preload = pmu_preload(&pmu, 9, 100), .pebs = true};
    session.slots[1] = (Slot){FIRST_FIXED + 6, 0x20000, .preload = 7, .pebs = true};
    Probe probe = program(&session);
    EXPECT(session.gates[0].msr == select && session.gates[0].on == 0x114004211c4);
    EXPECT(msrs[counter] == 0xffffffffff9c && probe.counter_msr == counter);
    EXPECT(msrs[fixed] == 7 && pmu.driver->read(&pmu, &(Slot){.counter = FIRST_FIXED + 6}) == 7);
    EXPECT(msrs[0x38d] == (BIT(24) | BIT(56)) && msrs[0x3f1] == 0x4000000200);
    EXPECT(session.gates[1].on == 0x4000000200 && restores(&session));

    session = (Session){.slot_count = 1, .plain_write = true, .slots = {{.counter = 7}}};
    EXPECT(program(&session).counter_msr == 0xc8 && restores(&session));

    msrs[select] = 0x43003c;
    identity.pmu_version = version;
    EXPECT(!pmu_open(&pmu, &identity) && pmu.busy == BIT(9));
}

static void pebs_formats(void)
{
    static DebugStore store;
    EXPECT(!open_fresh(arrow_lake_p, 6, 6));
    pebs_start(&store, &pmu, false);
    pebs_set_reset(&store, &pmu, 9, 5);
    pebs_set_reset(&store, &pmu, FIRST_FIXED, 6);
    EXPECT(load_bytes((uint8_t *)&store + 0x88, 8) == 5 && load_bytes((uint8_t *)&store + 0x140, 8) == 6);
    const uint64_t written[22] = {[1] = 0x1000, [2] = BIT(9), [5] = 0x1003, [21] = 77};
    memcpy(store.records + sizeof written, written, sizeof written);
    store.index += 2 * sizeof written;
    PebsRecord record = pebs_record(&store, &pmu, 1);
    EXPECT(pebs_count(&store, &pmu) == 2 && record.address == 0x1000 && record.counters == BIT(9));
    EXPECT(record.rip == 0x1003 && record.turns_left == 77);

    EXPECT(!open_fresh(arrow_lake_p, 6, 7) && !pmu.pebs_counters);
    EXPECT(!open_fresh(arrow_lake_p, 6, 0xf) && !pmu.pebs_counters && pmu.pebs_format == PEBS_ARCHITECTURAL);
}

static void lacking_fields(void)
{
    Pmu other = {.identity = arrow_lake_p};
    EXPECT(!pmu_lacking_field(&other, BIT(47) | BIT(36)));
    other.identity.equal = false;
    EXPECT(!strcmp(pmu_lacking_field(&other, BIT(47) | BIT(36)), "eq"));
    other.identity.umask2 = false;
    EXPECT(!strcmp(pmu_lacking_field(&other, BIT(40)), "umask2") && !pmu_lacking_field(&other, UINT32_MAX));
    other.identity.pmu = PMU_AMD; /* whose bits 40 and 41 choose guest and host */
    EXPECT(!pmu_lacking_field(&other, BIT(41)));
}

static void zhaoxin(void)
{
    Identity identity = {.pmu = PMU_ZHAOXIN,
                         .family = 7,
                         .general_counters = 0xf,
                         .fixed_counters = 7,
                         .counter_width = 48,
                         .fixed_width = 48};
    EXPECT(!open_fresh(identity, 2, 0) && !strcmp(pmu.family->name, "zhaoxin") && !pmu.pebs_counters);
    EXPECT(pmu.driver->witness(&pmu, &(Slot){.counter = FIRST_FIXED + 2}, 1).event == 0x30082);
    Session session = {.slot_count = 1};
    session.slots[0] = (Slot){3, 0x200c0, .preload = pmu_preload(&pmu, 3, 100), .interrupt = SELF};
    EXPECT(program(&session).ack_mask == BIT(3));
    EXPECT(msrs[0x189] == 0x5200c0 && msrs[0xc4] == 0xffffffffff9c && restores(&session));

    EXPECT(strstr(open_fresh(identity, 3, 0), "only version 2"));
    identity.family = 6;
    EXPECT(strstr(open_fresh(identity, 2, 0), "before family 7"));
}

int main(void)
{
    last_counters(5, 0x18f, 0x4ca, 0x30f);
    last_counters(6, 0x1925, 0x1924, 0x1998);
    pebs_formats();
    lacking_fields();
    zhaoxin();
}
