/*
 * The Pentium 4's PMU: SDM volume 3B, "Performance Monitoring (Processors Based on Intel NetBurst
 * Microarchitecture)". An ESCR chooses the event and whose it is; a CCCR chooses the ESCR and when to count.
 */
#include "efi/pmu/driver.h"
#include "efi/x86/instructions.h"
#include "efi/x86/registers.h"

#define MSR_COUNTER 0x300U
#define MSR_CCCR    0x360U
#define COUNTERS    18

/* In a plan, T0 stands for the thread that programs the counter and T1 for its sibling. */
enum { ESCR_T1_USER = 1, ESCR_T1_KERNEL = 2, ESCR_T0_USER = 4, ESCR_T0_KERNEL = 8, ESCR_THREADS = 15 };
#define ESCR_UNHALTED_CYCLES (0x13ULL << 25 | BIT(9)) /* global_power_events, RUNNING */

#define CCCR_ENABLE       BIT(12)
#define CCCR_SELECT_SHIFT 13
#define CCCR_MODE_SHIFT   16
#define CCCR_PMI_T0       BIT(26)
#define CCCR_PMI_T1       BIT(27)
#define CCCR_OVERFLOW     BIT(31)
#define SELECT_FSB        6ULL

/* By block of counters and the CCCR's select: side A's ESCR. Side B's follows it. */
static const uint16_t escrs[4][8] = {
    {0x3b2, 0x3b4, 0x3aa, 0x3b6, 0x3ac, 0x3c8, 0x3a2, 0x3a0}, /* BPU IS MOB ITLB PMH IX FSB BSU */
    {0x3c0, 0x3c4, 0x3c2},                                    /* MS TC TBPU */
    {0x3a6, 0x3a4, 0x3ae, 0x3b0, 0, 0x3a8},                   /* FLAME FIRM SAAT U2L - DAC */
    {0x3ba, 0x3ca, 0x3bc, 0x3be, 0x3b8, 0x3cc, 0x3e0},        /* IQ ALF RAT SSU CRU0 CRU2 CRU4 */
};
#define ESCR_SSU 0x3be /* has no side B */

static uint32_t escr_msr(const Slot *slot)
{
    unsigned counter = slot->counter;
    unsigned side = counter < 16 ? counter >> 1 & 1 : counter & 1;
    uint32_t msr = escrs[MIN(counter / 4, 3U)][field(slot->event, CCCR_SELECT_SHIFT + 2, CCCR_SELECT_SHIFT)];
    return !msr || (msr == ESCR_SSU && side) ? 0 : msr + side;
}

static const char *survey(Pmu *pmu)
{
    if (!(rdmsr(MSR_MISC_ENABLE) & MISC_PMU_AVAILABLE))
        return "IA32_MISC_ENABLE says that performance monitoring is not available";
    for (unsigned counter = 0; counter < COUNTERS; counter++) {
        Slot found = {.counter = counter, .event = rdmsr(MSR_CCCR + counter)};
        if (found.event & CCCR_ENABLE) {
            pmu->busy |= BIT(counter);
            pmu->busy_escrs[counter] = escr_msr(&found);
        }
    }
    if (pmu->busy == pmu->counters)
        return "the machine's firmware uses every counter";
    if (!pmu_holds_value(MSR_COUNTER + __builtin_ctzll(~pmu->busy)))
        return "a counter does not hold what is written to it";
    return NULL;
}

static bool can_count(const Pmu *pmu, const Slot *slot)
{
    for (unsigned counter = 0; counter < COUNTERS; counter++)
        if (pmu->busy_escrs[counter] == escr_msr(slot) && escr_msr(slot))
            return false;
    return pmu_is_free(pmu, slot->counter) && !slot->pebs && escr_msr(slot);
}

static bool sees(const Slot *slot, Who whose, unsigned ring, bool sibling_active)
{
    Mode mode = field(slot->event, CCCR_MODE_SHIFT + 1, CCCR_MODE_SHIFT);
    uint64_t bit =
        whose == SELF ? (ring ? ESCR_T0_USER : ESCR_T0_KERNEL) : (ring ? ESCR_T1_USER : ESCR_T1_KERNEL);
    return slot->event >> 32 & bit &&
           (mode == MODE_ANY || mode == (sibling_active ? MODE_BOTH : MODE_SINGLE));
}

static uint64_t with_mode(uint64_t event, Mode mode)
{
    return (event & ~((uint64_t)MODE_ANY << CCCR_MODE_SHIFT)) | (uint64_t)mode << CCCR_MODE_SHIFT;
}

static uint64_t with_filter(uint64_t event, unsigned bits)
{
    return (event & ~((uint64_t)ESCR_THREADS << 32)) | (uint64_t)bits << 32;
}

static Slot witness(const Pmu *pmu, const Slot *taken, unsigned count)
{
    static const unsigned candidates[] = {0, 2, 3}; /* Linux shuns counter 1 as faulty */
    uint64_t escr = ESCR_UNHALTED_CYCLES | ESCR_T1_KERNEL | ESCR_T1_USER;
    Slot slot = {.event = with_mode(escr << 32 | SELECT_FSB << CCCR_SELECT_SHIFT, MODE_ANY)};
    for (size_t i = 0; i < LENGTH(candidates); i++) {
        slot.counter = candidates[i];
        bool usable = can_count(pmu, &slot);
        for (unsigned j = 0; j < count; j++)
            usable &= taken[j].counter != slot.counter && escr_msr(&taken[j]) != escr_msr(&slot);
        if (usable)
            return slot;
    }
    return (Slot){.counter = NO_COUNTER};
}

static uint64_t escr_value(const Session *session, const Slot *slot)
{
    uint64_t escr = slot->event >> 32, threads = escr & ESCR_THREADS;
    if (session->second_thread)
        threads = (threads >> 2 | threads << 2) & ESCR_THREADS;
    return (escr & ~(uint64_t)ESCR_THREADS) | threads;
}

static uint64_t cccr_value(const Session *session, const Slot *slot)
{
    uint64_t cccr = (uint32_t)slot->event & ~(CCCR_ENABLE | CCCR_PMI_T0 | CCCR_PMI_T1 | CCCR_OVERFLOW);
    if (slot->interrupt)
        cccr |= session->second_thread == (slot->interrupt == SELF) ? CCCR_PMI_T1 : CCCR_PMI_T0;
    return cccr;
}

static void program(Session *session)
{
    for (unsigned i = 0; i < session->slot_count; i++) {
        const Slot *slot = &session->slots[i];
        uint32_t counter = MSR_COUNTER + slot->counter, cccr = MSR_CCCR + slot->counter;
        uint64_t off = cccr_value(session, slot);
        uint64_t preload = slot->preload & pmu_counter_mask(session->pmu, slot->counter);
        session_control(session, escr_msr(slot), escr_value(session, slot), i == 0);
        session_control(session, cccr, off, i == 0);
        journal_write(&session->journal, counter, preload);
        if (!session->plain_write)
            journal_put(&session->journal, counter,
                        preload); /* N15: a stray carry can corrupt the first write */
        session_add_gate(session, cccr, off | CCCR_ENABLE, off);
    }
    /* Two slots may want different things of one ESCR. */
    for (unsigned i = 0; i < session->slot_count; i++)
        session->misread |= rdmsr(escr_msr(&session->slots[i])) != escr_value(session, &session->slots[i]);
}

static void prepare_probe(const Session *session, Probe *probe)
{
    probe->gate_keep = (uint32_t)~CCCR_OVERFLOW;
    probe->counter_msr = MSR_COUNTER + session->slots[0].counter;
    probe->load_twice = !session->plain_write;
}

/* Closing the window clears the flag, so an interrupt that comes later is not held to it. */
static bool flagged(const Session *session, const Sample *sample)
{
    (void)session;
    return sample->gate & CCCR_OVERFLOW || !(sample->gate & CCCR_ENABLE);
}

static uint64_t read(const Pmu *pmu, const Slot *slot)
{
    return rdmsr(MSR_COUNTER + slot->counter) & pmu_counter_mask(pmu, slot->counter);
}

/* The flags are in the CCCRs, which closing the gates has rewritten. */
static void finish(Session *session)
{
    (void)session;
}

const Driver netburst_driver = {
    .family.name = "netburst",
    .family.shared = true,
    .family.overflow_lag = 1,
    .family.sees = sees,
    .family.with_mode = with_mode,
    .family.with_filter = with_filter,
    .status_bits = CCCR_OVERFLOW,
    .masks_lvt = true,
    .survey = survey,
    .can_count = can_count,
    .witness = witness,
    .program = program,
    .prepare_probe = prepare_probe,
    .flagged = flagged,
    .read = read,
    .finish = finish,
};
