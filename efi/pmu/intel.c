/* Intel's architectural PMU: SDM volume 3B, "Architectural Performance Monitoring". Zhaoxin's has the same
 * registers. */
#include "efi/pmu/arch_pebs.h"
#include "efi/pmu/driver.h"
#include "efi/pmu/pebs.h"
#include "efi/x86/instructions.h"
#include "efi/x86/registers.h"

#define MSR_COUNTER       0xc1U /* a write sign-extends bit 31 */
#define MSR_SELECT        0x186U
#define MSR_DEBUG_CONTROL 0x1d9U
#define MSR_FIXED         0x309U
#define MSR_METRICS       0x329U
#define MSR_CAPABILITIES  0x345U
#define MSR_FIXED_CONTROL 0x38dU
#define MSR_STATUS        0x38eU
#define MSR_GLOBAL        0x38fU
#define MSR_STATUS_RESET  0x390U
#define MSR_FULL_COUNTER  0x4c1U
#define MSR_DEBUG_STORE   0x600U

/* Version 6 gives each counter a block of MSRs (Linux's arch/x86/include/asm/msr-index.h). */
#define MSR_V6_COUNTER 0x1900U
#define MSR_V6_SELECT  0x1901U
#define MSR_V6_FIXED   0x1980U
#define V6_STRIDE      4
#define V6_PEBS        3 /* CFG_C, from the counter's own address */

#define SELECT_ADAPTIVE BIT(34)
#define EVENT_CYCLES    0x3c

#define ZHAOXIN_CYCLES       0x82
#define ZHAOXIN_FIRST_FAMILY 7

enum { FIXED_KERNEL = 1, FIXED_USER = 2, FIXED_ANY_THREAD = 4, FIXED_INTERRUPT = 8 };
#define FIXED_ADAPTIVE BIT(32)
#define FIXED_FIELD    (LOW_BITS(4) | FIXED_ADAPTIVE)

#define CAN_FREEZE_IN_SMM   BIT(12)
#define CAN_WRITE_IN_FULL   BIT(13)
#define CAN_ADAPT_PEBS      BIT(14)
#define CAN_SHARE_SLOTS     BIT(15)
#define GLOBAL_METRICS      BIT(48)
#define CONTENT_REGISTERS   BIT(1)
#define DEBUG_FREEZE_IN_SMM BIT(14)
#define STATUS_FROZEN       BIT(59)
#define STATUS_PEBS_BUFFER  BIT(62)

#define REFERENCE_CYCLES (FIRST_FIXED + 2)
/* The plan has names for these. */
#define FIXED_COUNTERS (LOW_BITS(7) << FIRST_FIXED)
/* Arrow Lake has ten with version 5, and Linux reaches them all at the older addresses. */
#define COUNTERS_BEFORE_V6 LOW_BITS(10)
/* Linux loads the others only in full. */
#define SIGN_EXTENDING LOW_BITS(8)
#define PEBS_COUNTERS  LOW_BITS(4)

static bool is_fixed(unsigned counter)
{
    return counter >= FIRST_FIXED;
}

static unsigned fixed_shift(unsigned counter)
{
    return 4 * (counter - FIRST_FIXED);
}

static bool has_v6_msrs(const Pmu *pmu)
{
    return pmu->identity.pmu_version >= 6;
}

static uint32_t select_msr(const Pmu *pmu, unsigned counter)
{
    return has_v6_msrs(pmu) ? MSR_V6_SELECT + V6_STRIDE * counter : MSR_SELECT + counter;
}

static uint32_t counter_msr(const Pmu *pmu, unsigned counter)
{
    unsigned index = counter % FIRST_FIXED;
    if (has_v6_msrs(pmu))
        return (is_fixed(counter) ? MSR_V6_FIXED : MSR_V6_COUNTER) + V6_STRIDE * index;
    return (is_fixed(counter) ? MSR_FIXED : pmu->full_width ? MSR_FULL_COUNTER : MSR_COUNTER) + index;
}

static uint32_t load_msr(const Session *session, unsigned counter)
{
    return session->plain_write && SIGN_EXTENDING & BIT(counter) ? MSR_COUNTER + counter
                                                                 : counter_msr(session->pmu, counter);
}

/* GLOBAL_CTRL says nothing here: it comes out of reset with the general counters' bits set. */
static bool is_running(const Pmu *pmu, unsigned counter)
{
    return is_fixed(counter) ? rdmsr(MSR_FIXED_CONTROL) >> fixed_shift(counter) & (FIXED_KERNEL | FIXED_USER)
                             : rdmsr(select_msr(pmu, counter)) & SELECT_ENABLE;
}

static void survey_capabilities(Pmu *pmu)
{
    uint64_t capabilities = rdmsr(MSR_CAPABILITIES);
    pmu->full_width = capabilities & CAN_WRITE_IN_FULL;
    pmu->smm_freeze = capabilities & CAN_FREEZE_IN_SMM;
    pmu->has_shares = capabilities & CAN_SHARE_SLOTS;
    pmu->pebs_format = field(capabilities, 11, 8);
    if (pmu_has_arch_pebs(pmu)) {
        pmu->pebs_counters = has_v6_msrs(pmu) ? pmu->counters & pmu->identity.arch_pebs_counters : 0;
        pmu->pebs_is_basic = !pmu->identity.arch_pebs_registers;
        return;
    }
    /* Format 0 is Core 2's, which can hang on a buffer of useful size. */
    if (!pmu->identity.debug_store || rdmsr(MSR_MISC_ENABLE) & MISC_PEBS_UNAVAILABLE || !pmu->pebs_format ||
        pmu->pebs_format > PEBS_LAST_FORMAT)
        return;
    /* KVM offers these formats without PEBS_BASELINE, and then on the general counters alone (pmu_intel.c).
     */
    pmu->pebs_is_basic = pmu->pebs_format >= PEBS_FIRST_ADAPTIVE && !(capabilities & CAN_ADAPT_PEBS);
    if (pmu->pebs_format < PEBS_FIRST_ADAPTIVE)
        pmu->pebs_counters = pmu->counters & PEBS_COUNTERS;
    else
        pmu->pebs_counters = pmu->counters & (pmu->pebs_is_basic ? ~FIXED_COUNTERS : UINT64_MAX);
}

static bool has_adaptive_pebs(const Pmu *pmu)
{
    return pmu->pebs_format >= PEBS_FIRST_ADAPTIVE && !pmu->pebs_is_basic && !pmu_has_arch_pebs(pmu);
}

static const char *survey(Pmu *pmu)
{
    pmu->counters &= FIXED_COUNTERS | (has_v6_msrs(pmu) ? LOW_BITS(FIRST_FIXED) : COUNTERS_BEFORE_V6);
    pmu->no_plain_write = pmu->counters & ~(FIXED_COUNTERS | SIGN_EXTENDING);
    if (pmu->identity.capabilities_msr)
        survey_capabilities(pmu);
    for (unsigned counter = 0; counter < NO_COUNTER; counter++)
        if (pmu->counters & BIT(counter) && is_running(pmu, counter))
            pmu->busy |= BIT(counter);
    uint32_t free = (uint32_t)(pmu->counters & ~pmu->busy);
    if (!free)
        return "the machine's firmware uses every general counter";
    if (!pmu_holds_value(counter_msr(pmu, __builtin_ctz(free))))
        return "a counter does not hold what is written to it";
    return NULL;
}

/* What Linux's arch/x86/events/zhaoxin/core.c knows of these chips. */
static const char *survey_zhaoxin(Pmu *pmu)
{
    if (pmu->identity.family < ZHAOXIN_FIRST_FAMILY)
        return "pmuvet has no driver for VIA's and Zhaoxin's counters before family 7";
    if (pmu->identity.pmu_version != 2)
        return "pmuvet knows only version 2 of Zhaoxin's counters";
    return survey(pmu);
}

static bool can_count(const Pmu *pmu, const Slot *slot)
{
    return pmu_is_free(pmu, slot->counter) && (!slot->pebs || pmu->pebs_counters & BIT(slot->counter)) &&
           (pmu->has_shares || !slot_is_share(slot));
}

static bool sees(const Slot *slot, Who whose, unsigned ring, bool sibling_active)
{
    (void)sibling_active;
    return slot->event & (ring ? SELECT_USER : SELECT_KERNEL) &&
           (whose == SELF || slot->event & SELECT_ANY_THREAD);
}

/* Reference cycles tick with the TSC and leave the general counters idle, as PREC_DIST needs on Sandy Bridge.
 */
static Slot witness(const Pmu *pmu, const Slot *taken, unsigned count)
{
    uint64_t free = pmu->counters & ~pmu->busy;
    while (count--)
        free &= ~BIT(taken[count].counter);
    Slot slot = {.counter = NO_COUNTER, .event = pmu->family->cycles_event};
    if (free & BIT(REFERENCE_CYCLES))
        slot.counter = REFERENCE_CYCLES;
    else if ((uint32_t)free)
        slot.counter = 31 - __builtin_clz((uint32_t)free);
    return slot;
}

static uint64_t fixed_field(const Slot *slot)
{
    uint64_t bits =
        (slot->event & SELECT_KERNEL ? FIXED_KERNEL : 0) | (slot->event & SELECT_USER ? FIXED_USER : 0) |
        (slot->event & SELECT_ANY_THREAD ? FIXED_ANY_THREAD : 0) | (slot->interrupt ? FIXED_INTERRUPT : 0);
    return bits << fixed_shift(slot->counter);
}

static CounterMsrs locate(const Pmu *pmu, const Slot *slot)
{
    bool global = pmu_has_global(pmu), fixed = is_fixed(slot->counter);
    return (CounterMsrs){
        .on = fixed ? fixed_field(slot) : slot->event | SELECT_ENABLE,
        .interrupt = fixed ? (uint64_t)FIXED_INTERRUPT << fixed_shift(slot->counter) : SELECT_INTERRUPT,
        .count = counter_msr(pmu, slot->counter),
        .select = fixed ? MSR_FIXED_CONTROL : select_msr(pmu, slot->counter),
        .global = global ? MSR_GLOBAL : 0,
        .status = global ? MSR_STATUS : 0,
        .status_reset = global ? MSR_STATUS_RESET : 0,
    };
}

/* What a window can set in GLOBAL_STATUS. Clearing a bit that the chip lacks raises #GP. */
static uint64_t status_bits(const Session *session)
{
    uint64_t buffer = pmu_has_arch_pebs(session->pmu) ? STATUS_ARCH_PEBS_THRESHOLD : STATUS_PEBS_BUFFER;
    return session_counters(session, false) | (session_counters(session, true) ? buffer : 0) |
           (session->pmu->identity.pmu_version >= 4 ? STATUS_FROZEN : 0);
}

static void finish(Session *session)
{
    uint64_t set = pmu_has_global(session->pmu) ? rdmsr(MSR_STATUS) & status_bits(session) : 0;
    if (set)
        wrmsr(MSR_STATUS_RESET, set);
}

/* The counter is stopped: it was free, and GLOBAL_CTRL is off. */
static void load(Session *session, const Slot *slot)
{
    journal_write(&session->journal, counter_msr(session->pmu, slot->counter), 0);
    journal_put(&session->journal, load_msr(session, slot->counter),
                slot->preload & pmu_counter_mask(session->pmu, slot->counter));
}

static void program_slot(Session *session, unsigned index)
{
    const Slot *slot = &session->slots[index];
    uint32_t msr = MSR_FIXED_CONTROL;
    uint64_t on, off;
    /* The firmware may have taken it since the survey. */
    session->misread |= is_running(session->pmu, slot->counter);
    load(session, slot);
    /* Linux clears the two together (icl_set_topdown_event_period). */
    if (slot_is_share(slot))
        journal_write(&session->journal, MSR_METRICS, 0);
    bool adaptive = slot->pebs && has_adaptive_pebs(session->pmu);
    if (is_fixed(slot->counter)) {
        off = rdmsr(msr) & ~(FIXED_FIELD << fixed_shift(slot->counter));
        on = off | fixed_field(slot) | (adaptive ? FIXED_ADAPTIVE << fixed_shift(slot->counter) : 0);
    } else {
        msr = select_msr(session->pmu, slot->counter);
        off = (slot->event & ~(SELECT_ENABLE | SELECT_INTERRUPT)) | (slot->interrupt ? SELECT_INTERRUPT : 0);
        off |= adaptive ? SELECT_ADAPTIVE : 0;
        on = off | SELECT_ENABLE;
    }
    bool gated = !pmu_has_global(session->pmu) || (index == 0 && session->local_gate);
    session_control(session, msr, gated ? off : on, index == 0);
    if (gated)
        session->gates[index] = (Gate){msr, on, off};
    session->gate_count += gated;
}

/* `firmware` is its own counters' enables, which stay on. */
static void prime(Session *session, uint64_t firmware)
{
    Journal *journal = &session->journal;
    unsigned before = journal->count;
    uint64_t primed = 0;
    for (unsigned counter = 0; counter < session->primer_count; counter++) {
        if (!pmu_is_free(session->pmu, counter) || is_running(session->pmu, counter))
            continue;
        journal_write(journal, counter_msr(session->pmu, counter), 0);
        journal_write(journal, select_msr(session->pmu, counter), session->primers[counter] | SELECT_ENABLE);
        primed |= BIT(counter);
    }
    if (primed)
        journal_write(journal, MSR_GLOBAL, firmware | primed);
    journal_undo_to(journal, before);
}

static void program_debug_store(Session *session, uint64_t counters)
{
    journal_write(&session->journal, MSR_DEBUG_STORE, (uintptr_t)session->debug_store);
    if (has_adaptive_pebs(session->pmu))
        session_control(session, MSR_PEBS_CONTENT, CONTENT_REGISTERS, false);
    session_control(session, MSR_PEBS_ENABLE, counters, true);
}

/* In the order of Linux's init_arch_pebs_on_cpu and intel_pmu_enable_event_ext. */
static void program_arch_pebs(Session *session)
{
    journal_write(&session->journal, MSR_ARCH_PEBS_BASE, (uintptr_t)session->pebs_buffer | ARCH_PEBS_ORDER);
    journal_write(&session->journal, MSR_ARCH_PEBS_INDEX, arch_pebs_empty_index());
    for (const Slot *slot = session->slots; slot < session->slots + session->slot_count; slot++)
        if (slot->pebs)
            session_control(session, counter_msr(session->pmu, slot->counter) + V6_PEBS,
                            arch_pebs_control(session->pmu, slot), slot == session->slots);
}

static void program(Session *session)
{
    const Pmu *pmu = session->pmu;
    uint64_t firmware = 0, pebs = session_counters(session, true);
    if (pmu_has_global(pmu)) {
        firmware = rdmsr(MSR_GLOBAL) & pmu->busy;
        journal_write(&session->journal, MSR_GLOBAL, firmware);
        finish(session);
        prime(session, firmware);
    }
    /* CPUID says that transactions and counter 3 cannot both work (SKL179). */
    if (pmu->identity.force_abort && session_counters(session, false) & BIT(3))
        journal_change(&session->journal, MSR_FORCE_ABORT, 0, ABORT_TRANSACTIONS);
    if (pmu->smm_freeze)
        journal_change(&session->journal, MSR_DEBUG_CONTROL, 0, DEBUG_FREEZE_IN_SMM);
    /* The first slot comes last, so that its gate keeps the other fixed counters' fields. */
    for (unsigned i = session->slot_count; i--;)
        program_slot(session, i);
    if (pebs && pmu_has_arch_pebs(pmu))
        program_arch_pebs(session);
    else if (pebs)
        program_debug_store(session, pebs);
    uint64_t on = firmware | session_counters(session, false);
    for (unsigned i = 0; i < session->slot_count; i++)
        on |= slot_is_share(&session->slots[i]) ? GLOBAL_METRICS : 0;
    if (pmu_has_global(pmu))
        session_add_gate(session, MSR_GLOBAL, on, firmware);
}

static void prepare_probe(const Session *session, Probe *probe)
{
    probe->counter_msr = load_msr(session, session->slots[0].counter);
    if (!pmu_has_global(session->pmu))
        return;
    probe->ack = session->pmu->busy ? ACK_BITS : ACK_ALL; /* the firmware keeps its counters' flags */
    probe->status_msr = MSR_STATUS;
    probe->ack_msr = MSR_STATUS_RESET;
    probe->ack_mask = status_bits(session);
}

static uint64_t read(const Pmu *pmu, const Slot *slot)
{
    uint64_t count = rdmsr(counter_msr(pmu, slot->counter)) & pmu_counter_mask(pmu, slot->counter);
    if (!slot_is_share(slot))
        return count;
    return count * (uint8_t)(rdmsr(MSR_METRICS) >> 8 * field(slot->event, 10, 8)) / UINT8_MAX;
}

const Driver intel_driver = {
    .family.name = "intel",
    /* Intel's perfmon data, under CPU_CLK_UNHALTED.REF_TSC, tells software to ignore that interrupt. */
    .family.slow_reloads = BIT(REFERENCE_CYCLES),
    .family.sees = sees,
    .family.cycles_event = EVENT_CYCLES | SELECT_KERNEL | SELECT_USER,
    .masks_lvt = true,
    .survey = survey,
    .can_count = can_count,
    .witness = witness,
    .locate = locate,
    .program = program,
    .prepare_probe = prepare_probe,
    .flagged = session_status_flagged,
    .read = read,
    .finish = finish,
};

/* No source says that its interrupt masks the LVT entry, so other NMIs are told from it as on AMD. */
const Driver zhaoxin_driver = {
    .family.name = "zhaoxin",
    .family.sees = sees,
    .family.cycles_event = ZHAOXIN_CYCLES | SELECT_KERNEL | SELECT_USER,
    .survey = survey_zhaoxin,
    .can_count = can_count,
    .witness = witness,
    .locate = locate,
    .program = program,
    .prepare_probe = prepare_probe,
    .flagged = session_status_flagged,
    .read = read,
    .finish = finish,
};
