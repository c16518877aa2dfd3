/* The AMD driver against plain registers. The numbers are those of Linux's msr-index.h, not the driver's
 * names. */
#include "efi/pmu/driver.h"
#include "tests/firmware/expect.h"

#include <string.h>

#define INSTRUCTIONS 0x200c0

static struct {
    uint64_t global[3], legacy[8], core[12], efer;
} msrs, before;
static bool drops_writes;
static Pmu pmu;

static const Identity k10 = {.pmu = PMU_AMD, .family = 0x10, .general_counters = 0xf, .counter_width = 48};

static Identity zen(unsigned family, unsigned model, unsigned version)
{
    Identity identity = k10;
    identity.family = family, identity.model = model, identity.pmu_version = version;
    identity.general_counters = 0x3f, identity.core_counters = true;
    return identity;
}

/* An MSR that this chip lacks would raise #GP. */
static uint64_t *at(uint32_t msr)
{
    if (msr == 0xc0000080)
        return &msrs.efer;
    if (msr - 0xc0000300 < LENGTH(msrs.global) && pmu.identity.pmu_version >= 2)
        return &msrs.global[msr - 0xc0000300];
    if (msr - 0xc0010200 < LENGTH(msrs.core) && pmu.identity.core_counters)
        return &msrs.core[msr - 0xc0010200];
    EXPECT(msr - 0xc0010000 < LENGTH(msrs.legacy));
    return &msrs.legacy[msr - 0xc0010000];
}

uint64_t rdmsr(uint32_t msr)
{
    return *at(msr);
}

void wrmsr(uint32_t msr, uint64_t value)
{
    if (msr == 0xc0000302)
        *at(0xc0000300) &= ~value;
    else if (!drops_writes)
        *at(msr) = value;
}

static void open_fresh(Identity identity)
{
    memset(&msrs, 0, sizeof msrs);
    EXPECT(!pmu_open(&pmu, &identity) && !pmu.busy);
}

static void program(Session *session)
{
    before = msrs;
    session->pmu = &pmu;
    pmu.driver->program(session);
}

static bool restores(Session *session)
{
    journal_undo(&session->journal);
    return memcmp(&before, &msrs, sizeof msrs) == 0;
}

static bool is_gate(Gate gate, uint32_t msr, uint64_t on, uint64_t off)
{
    return gate.msr == msr && gate.on == on && gate.off == off;
}

static void legacy_counters_are_gated_by_their_selects(void)
{
    open_fresh(k10);
    Session session = {.slot_count = 2};
    session.slots[0] = (Slot){3, INSTRUCTIONS, .preload = pmu_preload(&pmu, 3, 100), .interrupt = SELF};
    session.slots[1] = (Slot){.counter = 1, .event = 0x530076};
    program(&session);
    EXPECT(!session.misread && *at(0xc0010003) == 0x1200c0 && *at(0xc0010007) == 0xffffffffff9c);
    EXPECT(session.gate_count == 2 && is_gate(session.gates[0], 0xc0010003, 0x5200c0, 0x1200c0));
    EXPECT(is_gate(session.gates[1], 0xc0010001, 0x430076, 0x30076));

    Probe probe = {0};
    pmu.driver->prepare_probe(&session, &probe);
    EXPECT(probe.counter_msr == 0xc0010007 && probe.ack == ACK_IN_GATE);
    EXPECT(pmu.driver->flagged(&session, &(Sample){0}) && restores(&session));
    EXPECT(!pmu.driver->can_count(&pmu, &(Slot){.counter = 4}));
    EXPECT(!pmu.driver->can_count(&pmu, &(Slot){.counter = 0, .pebs = true}));
}

static void version_2_has_a_global_gate_and_leaves_the_firmware_its_counter(void)
{
    Identity zen4 = zen(0x19, 0x61, 2);
    open_fresh(zen4);
    *at(0xc0010200) = 0x430076, *at(0xc0000301) = 0x3f;
    EXPECT(!pmu_open(&pmu, &zen4) && pmu.busy == 1);
    EXPECT(pmu.driver->witness(&pmu, &(Slot){.counter = 1}, 1).counter == 2);
    EXPECT(pmu.driver->witness(&pmu, (Slot[]){{.counter = 1}, {.counter = 2}}, 2).counter == NO_COUNTER);

    Session session = {.slot_count = 1, .slots = {{.counter = 5, .event = INSTRUCTIONS}}};
    program(&session);
    EXPECT(*at(0xc001020a) == 0x4200c0 && *at(0xc0000301) == 1);
    EXPECT(session.gate_count == 1 && is_gate(session.gates[0], 0xc0000301, 0x21, 1));

    Probe probe = {0};
    pmu.driver->prepare_probe(&session, &probe);
    EXPECT(probe.counter_msr == 0xc001020b && probe.status_msr == 0xc0000300);
    EXPECT(probe.ack_msr == 0xc0000302 && probe.ack_mask == 0x20);
    EXPECT(pmu.driver->flagged(&session, &(Sample){.status = 0x20}));
    EXPECT(!pmu.driver->flagged(&session, &(Sample){.status = 1}) && restores(&session));

    *at(0xc0000300) = 0x21;
    pmu.driver->finish(&session);
    EXPECT(*at(0xc0000300) == 1);

    session =
        (Session){.slot_count = 1, .local_gate = true, .slots = {{.counter = 5, .event = INSTRUCTIONS}}};
    program(&session);
    EXPECT(is_gate(session.gates[0], 0xc001020a, 0x4200c0, INSTRUCTIONS) &&
           session.gates[1].msr == 0xc0000301);
}

static void smis_are_counted_from_zen_2_on(void)
{
    const Identity without[] = {zen(0x18, 0x10, 0), k10, zen(0x15, 0x30, 0), zen(0x17, 0x01, 0),
                                zen(0x17, 0x20, 0)};
    const Identity with[] = {zen(0x17, 0x31, 0), zen(0x19, 0x01, 0), zen(0x1a, 0x44, 2), zen(0x1a, 0x50, 2)};
    for (size_t i = 0; i < LENGTH(without); i++) {
        open_fresh(without[i]);
        EXPECT(pmu.driver->smi_counter(&pmu, NULL, 0).counter == NO_COUNTER);
    }
    const Slot taken[] = {{.counter = 5}, {.counter = 4}, {.counter = 3},
                          {.counter = 2}, {.counter = 1}, {0}};
    for (size_t i = 0; i < LENGTH(with); i++) {
        open_fresh(with[i]);
        Slot slot = pmu.driver->smi_counter(&pmu, taken, 1);
        EXPECT(slot.counter == 4 && slot.event == 0x3002b);
        EXPECT(pmu.driver->smi_counter(&pmu, taken, LENGTH(taken)).counter == NO_COUNTER);
    }
}

static void a_select_is_read_back_before_and_after(void)
{
    const Session fresh = {.slot_count = 1, .slots = {{.counter = 2, .event = INSTRUCTIONS}}};
    open_fresh(zen(0x17, 0x71, 0));
    Session session = fresh;
    program(&session);
    session_verify(&session);
    EXPECT(!session.misread);
    *at(0xc0010204) ^= 2;
    session_verify(&session);
    EXPECT(session.misread && restores(&session));

    session = fresh, drops_writes = true;
    program(&session);
    EXPECT(session.misread);
    EXPECT(strstr(pmu_open(&pmu, &k10), "does not hold"));

    session = fresh, drops_writes = false;
    open_fresh(k10);
    *at(0xc0010002) = 0x430076;
    program(&session);
    EXPECT(session.misread);
    *at(0xc0010000) = *at(0xc0010001) = *at(0xc0010002) = *at(0xc0010003) = 0x430076;
    EXPECT(strstr(pmu_open(&pmu, &k10), "uses every counter"));
}

static void flops_have_merge_on_the_next_counter(void)
{
    const Slot flops = {.counter = 4, .event = 0x20f03}, low = {.counter = 0, .event = 0x20f03};
    Identity zen4 = zen(0x19, 0x61, 2);
    open_fresh(zen4);
    Session session = {.slot_count = 1, .slots = {flops}};
    program(&session);
    EXPECT(!session.misread && *at(0xc001020a) == 0xf004000ff && *at(0xc001020b) == 0xffff);
    EXPECT(is_gate(session.gates[0], 0xc0000301, 0x30, 0) && restores(&session));
    EXPECT(pmu.driver->smi_counter(&pmu, &flops, 1).counter == 3);
    EXPECT(pmu.driver->witness(&pmu, &low, 1).counter == 2);

    EXPECT(pmu.driver->can_count(&pmu, &flops));
    EXPECT(!pmu.driver->can_count(&pmu, &(Slot){4, flops.event, .interrupt = SELF}));
    *at(0xc001020a) = 0x430076;
    EXPECT(!pmu_open(&pmu, &zen4) && !pmu.driver->can_count(&pmu, &flops));

    open_fresh(k10);
    session = (Session){.slot_count = 1, .slots = {low}};
    program(&session);
    EXPECT(*at(0xc0010001) == 0);
}

static void host_only_is_set_only_while_svm_is_on(void)
{
    const uint64_t guest = BIT(40), host = BIT(41), svm = BIT(12);
    const struct {
        uint64_t efer, asked, set;
    } cases[] = {{0, host, 0}, {0, host | guest, 0}, {0, guest, guest}, {svm, host, host}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        open_fresh(zen(0x19, 0x01, 0));
        msrs.efer = cases[i].efer;
        Session session = {.slot_count = 1, .slots = {{.event = INSTRUCTIONS | cases[i].asked}}};
        program(&session);
        EXPECT(!session.misread && session.gates[0].on == (0x4200c0 | cases[i].set));
        EXPECT(pmu.driver->locate(&pmu, session.slots).on == session.gates[0].on);
    }
}

int main(void)
{
    legacy_counters_are_gated_by_their_selects();
    version_2_has_a_global_gate_and_leaves_the_firmware_its_counter();
    smis_are_counted_from_zen_2_on();
    a_select_is_read_back_before_and_after();
    flops_have_merge_on_the_next_counter();
    host_only_is_set_only_while_svm_is_on();
}
