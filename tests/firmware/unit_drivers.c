/* The drivers against a plain array of registers. The numbers are the SDM's, not the drivers' own names. */
#include "efi/pmu/driver.h"
#include "tests/firmware/expect.h"

#include <string.h>

static uint64_t msrs[0x700], before[LENGTH(msrs)];
static bool drops_writes;
static Pmu pmu;

uint64_t rdmsr(uint32_t msr)
{
    EXPECT(msr < LENGTH(msrs));
    return msrs[msr];
}

void wrmsr(uint32_t msr, uint64_t value)
{
    EXPECT(msr < LENGTH(msrs));
    if (!drops_writes)
        msrs[msr] = value;
}

static void program(Session *session)
{
    memcpy(before, msrs, sizeof msrs);
    session->pmu = &pmu;
    pmu.driver->program(session);
    EXPECT(!session->misread);
}

static bool restores(Session *session)
{
    journal_undo(&session->journal);
    return memcmp(before, msrs, sizeof msrs) == 0;
}

static const Identity broadwell = {
    .pmu = PMU_INTEL,
    .pmu_version = 3,
    .general_counters = 0xf,
    .fixed_counters = 7,
    .counter_width = 48,
    .fixed_width = 48,
    .capabilities_msr = true,
};

static void intel_leaves_the_firmware_its_counters(void)
{
    msrs[0x38d] = 0x330, msrs[0x186] = 0x43003c, msrs[0x38f] = 0x60000000f, msrs[0x345] = BIT(13);
    EXPECT(!pmu_open(&pmu, &broadwell) && pmu.busy == 0x600000001);
    EXPECT(!pmu.driver->can_count(&pmu, &(Slot){.counter = 0}));
    EXPECT(pmu.driver->witness(&pmu, NULL, 0).counter == 3);

    Session session = {.slot_count = 2};
    session.slots[0] = (Slot){1, 0x2200c0, .preload = pmu_preload(&pmu, 1, 100), .interrupt = SELF};
    session.slots[1] = (Slot){.counter = FIRST_FIXED, .event = 0x30000};
    program(&session);
    EXPECT(msrs[0x187] == 0x7200c0 && msrs[0x4c2] == 0xffffffffff9c && msrs[0x38d] == 0x333);
    EXPECT(session.gate_count == 1 && session.gates[0].msr == 0x38f);
    EXPECT(session.gates[0].on == 0x700000003 && session.gates[0].off == 0x600000001);
    EXPECT(restores(&session));

    session =
        (Session){.slot_count = 1, .local_gate = true, .slots = {{.counter = FIRST_FIXED, .event = 0x20000}}};
    program(&session);
    EXPECT(session.gates[0].msr == 0x38d && session.gates[0].on == 0x331 && session.gates[0].off == 0x330);
    EXPECT(session.gates[1].msr == 0x38f && restores(&session));
    EXPECT(pmu_signed(&pmu, 1, 0xffffffffff9c) == -100 && pmu_signed(&pmu, 1, 5) == 5);
}

static void unusable_pmus_are_named(void)
{
    EXPECT(strstr(pmu_open(&pmu, &(Identity){0}), "no performance counters"));
    drops_writes = true;
    EXPECT(strstr(pmu_open(&pmu, &broadwell), "does not hold") && !pmu.driver);
    drops_writes = false;
}

static void netburst_binds_escrs_and_threads(void)
{
    const Identity prescott = {.pmu = PMU_NETBURST, .general_counters = 0x3ffff, .counter_width = 40};
    const uint64_t instructions = 0x0400060cULL << 32 | 0x8000;
    EXPECT(strstr(pmu_open(&pmu, &prescott), "not available"));
    msrs[0x1a0] = BIT(7);
    EXPECT(!pmu_open(&pmu, &prescott));
    EXPECT(!pmu.driver->can_count(&pmu, &(Slot){.counter = 8, .event = instructions}));

    static const uint32_t cru[] = {[12] = 0x3b8, 0x3b8, 0x3b9, 0x3b9, 0x3b8, 0x3b9};
    for (unsigned counter = 12; counter < LENGTH(cru); counter++) {
        Session session = {.slot_count = 1, .second_thread = true};
        session.slots[0] = (Slot){counter, pmu.family->with_mode(instructions, MODE_BOTH),
                                  .preload = pmu_preload(&pmu, counter, 100), .interrupt = SELF};
        program(&session);
        EXPECT(msrs[cru[counter]] == 0x04000603 && msrs[0x300 + counter] == 0xffffffff9d);
        EXPECT(session.gates[0].msr == 0x360 + counter && session.gates[0].on == 0x8029000);
        EXPECT(restores(&session));
    }
    EXPECT(pmu.driver->witness(&pmu, &(Slot){.counter = 0, .event = 6 << 13}, 1).counter == 2);
}

int main(void)
{
    intel_leaves_the_firmware_its_counters();
    unusable_pmus_are_named();
    netburst_binds_escrs_and_threads();
}
