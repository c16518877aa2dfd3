/*
 * AMD's core counters: four at the legacy addresses, six with PerfCtrExtCore, and from Zen 4 on the global
 * registers of PerfMonV2. Without those, an overflow shows only as the counter's sign.
 */
#include "efi/pmu/driver.h"
#include "efi/x86/instructions.h"
#include "efi/x86/registers.h"

#define MSR_STATUS         0xc0000300U
#define MSR_GLOBAL         0xc0000301U
#define MSR_STATUS_CLEAR   0xc0000302U
#define MSR_LEGACY_SELECT  0xc0010000U
#define MSR_LEGACY_COUNTER 0xc0010004U
#define MSR_SELECT         0xc0010200U /* each is followed by its counter */

/* Xen sets it in every select of a guest (xen/arch/x86/cpu/vpmu_amd.c). The rule control-readback says so. */
#define SELECT_GUEST_ONLY BIT(40)
#define SELECT_HOST_ONLY  BIT(41)
#define SELECT_EVENT      (LOW_BITS(8) | LOW_BITS(4) << 32)

#define EFER_SVM BIT(12)

#define EVENT_FLOPS  0x03
#define EVENT_SMIS   0x2b
#define EVENT_CYCLES 0x76
#define EVENT_MERGE  SELECT_EVENT

/* A merged count has 64 bits. With the top 16 set, it overflows as one of 48 does. */
#define MERGED_TOP LOW_BITS(16)

#define ADDRESSABLE LOW_BITS(6)
/* Family 15h counts cycles on these alone. */
#define CYCLE_COUNTERS LOW_BITS(3)

static uint32_t select_msr(const Pmu *pmu, unsigned counter)
{
    return pmu->identity.core_counters ? MSR_SELECT + 2 * counter : MSR_LEGACY_SELECT + counter;
}

static uint32_t counter_msr(const Pmu *pmu, unsigned counter)
{
    return pmu->identity.core_counters ? MSR_SELECT + 2 * counter + 1 : MSR_LEGACY_COUNTER + counter;
}

static bool is_running(const Pmu *pmu, unsigned counter)
{
    return rdmsr(select_msr(pmu, counter)) & SELECT_ENABLE;
}

static const char *survey(Pmu *pmu)
{
    pmu->counters &= ADDRESSABLE;
    for (unsigned counter = 0; counter < FIRST_FIXED; counter++)
        if (pmu->counters & BIT(counter) && is_running(pmu, counter))
            pmu->busy |= BIT(counter);
    if (pmu->busy == pmu->counters)
        return "the machine's firmware uses every counter";
    if (!pmu_holds_value(counter_msr(pmu, __builtin_ctzll(pmu->counters & ~pmu->busy))))
        return "a counter does not hold what is written to it";
    return NULL;
}

/*
 * From family 17h on, FLOPs can pass the 15 a cycle that a counter takes. They need an even counter, with the
 * Merge event on the next (amd_is_pair_event_code() in Linux's arch/x86/events/amd/core.c).
 */
static bool is_merged(const Pmu *pmu, const Slot *slot)
{
    return pmu->identity.family >= 0x17 && (slot->event & SELECT_EVENT) == EVENT_FLOPS &&
           slot->counter % 2 == 0;
}

/* The interrupt's handler reloads one register, and a merged count has two. */
static bool can_count(const Pmu *pmu, const Slot *slot)
{
    if (is_merged(pmu, slot) && (slot->interrupt || !pmu_is_free(pmu, slot->counter + 1)))
        return false;
    return pmu_is_free(pmu, slot->counter) && !slot->pebs;
}

static uint64_t free_counters(const Pmu *pmu, const Slot *taken, unsigned count)
{
    uint64_t free = pmu->counters & ~pmu->busy;
    while (count--)
        free &= ~(LOW_BITS(1 + is_merged(pmu, &taken[count])) << taken[count].counter);
    return free;
}

static Slot witness(const Pmu *pmu, const Slot *taken, unsigned count)
{
    uint64_t free = free_counters(pmu, taken, count) & CYCLE_COUNTERS;
    return (Slot){
        .counter = free ? __builtin_ctzll(free) : NO_COUNTER,
        .event = pmu->family->cycles_event,
    };
}

/* Linux lists ls_smi_rx for Zen 2 to 6 (tools/perf/pmu-events/arch/x86, with the models in mapfile.csv). */
static bool has_smi_event(const Identity *id)
{
    return (id->family == 0x17 && id->model >= 0x30) || id->family == 0x19 || id->family == 0x1a;
}

static Slot smi_counter(const Pmu *pmu, const Slot *taken, unsigned count)
{
    uint64_t free = has_smi_event(&pmu->identity) ? free_counters(pmu, taken, count) : 0;
    return (Slot){
        .counter = free ? 63 - __builtin_clzll(free) : NO_COUNTER,
        .event = EVENT_SMIS | SELECT_KERNEL | SELECT_USER,
    };
}

/*
 * While SVM is off, a counter with HostOnly counts nothing (Linux 1018faa6cf23). All that runs is then the
 * host, so a select that includes the host needs neither bit.
 */
static uint64_t event_of(const Slot *slot)
{
    bool stops = slot->event & SELECT_HOST_ONLY && !(rdmsr(MSR_EFER) & EFER_SVM);
    return stops ? slot->event & ~(SELECT_HOST_ONLY | SELECT_GUEST_ONLY) : slot->event;
}

static CounterMsrs locate(const Pmu *pmu, const Slot *slot)
{
    bool global = pmu_has_global(pmu);
    return (CounterMsrs){
        .on = event_of(slot) | SELECT_ENABLE,
        .interrupt = SELECT_INTERRUPT,
        .count = counter_msr(pmu, slot->counter),
        .select = select_msr(pmu, slot->counter),
        .global = global ? MSR_GLOBAL : 0,
        .status = global ? MSR_STATUS : 0,
        .status_reset = global ? MSR_STATUS_CLEAR : 0,
    };
}

static void finish(Session *session)
{
    if (pmu_has_global(session->pmu))
        wrmsr(MSR_STATUS_CLEAR, session_counters(session, false));
}

/* Returns the counter's bit, or 0 if the plan has put an event of its own there. */
static uint64_t program_merge(Session *session, unsigned counter)
{
    if (session_counters(session, false) & BIT(counter))
        return 0;
    session->misread |= is_running(session->pmu, counter);
    journal_write(&session->journal, counter_msr(session->pmu, counter), MERGED_TOP);
    session_control(session, select_msr(session->pmu, counter), EVENT_MERGE | SELECT_ENABLE, false);
    return BIT(counter);
}

static void program(Session *session)
{
    const Pmu *pmu = session->pmu;
    uint64_t firmware = pmu_has_global(pmu) ? rdmsr(MSR_GLOBAL) & pmu->busy : 0;
    uint64_t used = session_counters(session, false);
    if (pmu_has_global(pmu))
        journal_write(&session->journal, MSR_GLOBAL, firmware);
    finish(session);
    for (unsigned i = 0; i < session->slot_count; i++) {
        const Slot *slot = &session->slots[i];
        uint32_t select = select_msr(pmu, slot->counter);
        uint64_t off =
            (event_of(slot) & ~(SELECT_ENABLE | SELECT_INTERRUPT)) | (slot->interrupt ? SELECT_INTERRUPT : 0);
        bool gated = !pmu_has_global(pmu) || (i == 0 && session->local_gate);
        session->misread |= is_running(pmu, slot->counter); /* the firmware has taken it since the survey */
        journal_write(&session->journal, counter_msr(pmu, slot->counter),
                      slot->preload & pmu_counter_mask(pmu, slot->counter));
        if (is_merged(pmu, slot))
            used |= program_merge(session, slot->counter + 1);
        session_control(session, select, gated ? off : off | SELECT_ENABLE, i == 0);
        if (gated)
            session_add_gate(session, select, off | SELECT_ENABLE, off);
    }
    if (pmu_has_global(pmu))
        session_add_gate(session, MSR_GLOBAL, firmware | used, firmware);
}

static void prepare_probe(const Session *session, Probe *probe)
{
    probe->counter_msr = counter_msr(session->pmu, session->slots[0].counter);
    if (!pmu_has_global(session->pmu))
        return;
    probe->ack = ACK_LOW;
    probe->status_msr = MSR_STATUS;
    probe->ack_msr = MSR_STATUS_CLEAR;
    probe->ack_mask = session_counters(session, false);
}

static uint64_t read(const Pmu *pmu, const Slot *slot)
{
    return rdmsr(counter_msr(pmu, slot->counter)) & pmu_counter_mask(pmu, slot->counter);
}

const Driver amd_driver = {
    .family.name = "amd",
    .family.sees = pmu_sees_own_thread,
    .family.cycles_event = EVENT_CYCLES | SELECT_KERNEL | SELECT_USER,
    .forced_bits = SELECT_GUEST_ONLY,
    .survey = survey,
    .can_count = can_count,
    .witness = witness,
    .smi_counter = smi_counter,
    .locate = locate,
    .program = program,
    .prepare_probe = prepare_probe,
    .flagged = session_status_flagged,
    .read = read,
    .finish = finish,
};
