#include "model/counters/netburst_events.h"

#define ESCR_MASK        BITS(24, 9)
#define ESCR_EVENT       BITS(30, 25)
#define CCCR_ESCR_SELECT BITS(15, 13)
#define CCCR_COMPARATOR  BITS(24, 18)

/* The MSRs of side A. Side B's are one higher. */
enum {
    BSU = 0x3a0,
    FSB = 0x3a2,
    FIRM = 0x3a4,
    FLAME = 0x3a6,
    DAC = 0x3a8,
    MOB = 0x3aa,
    PMH = 0x3ac,
    SAAT = 0x3ae,
    U2L = 0x3b0,
    BPU = 0x3b2,
    IS = 0x3b4,
    ITLB = 0x3b6,
    CRU0 = 0x3b8,
    RAT = 0x3bc,
    SSU = 0x3be, /* has no side B */
    MS = 0x3c0,
    TBPU = 0x3c2,
    TC = 0x3c4,
    IX = 0x3c8,
    ALF = 0x3ca,
    CRU2 = 0x3cc,
    CRU4 = 0x3e0,
};

enum { ESCR_SELECTS = 8, GROUPS = 4, GROUP_SIZE = 4 };

/* By group of counters and ESCR select. The IQ ESCRs, select 0 of the last group, end with model 2. */
static const uint32_t bindings[GROUPS][ESCR_SELECTS] = {
    {BPU, IS, MOB, ITLB, PMH, IX, FSB, BSU},
    {MS, TC, TBPU},
    {FLAME, FIRM, SAAT, U2L, 0, DAC},
    {0, ALF, RAT, SSU, CRU0, CRU2, CRU4},
};

enum { MAX_MASK_BITS = 8 };

enum kind { THREAD_SPECIFIC, THREAD_INDEPENDENT };

/* Nothing is mispredicted, bogus or tagged, and no trace is built, so the mask bits for those add no signal.
 */
static const struct event {
    uint32_t escr;
    unsigned select, mask_bits;
    enum kind kind;
    struct source by_mask_bit[MAX_MASK_BITS];
} events[] = {
    /* instr_retired */
    {CRU0, 0x02, 4, THREAD_SPECIFIC, {{.signals = BIT(SIGNAL_INSTRUCTIONS) | BIT(SIGNAL_RECOUNTED)}}},
    /* instr_completed */
    {CRU0, 0x07, 2, THREAD_SPECIFIC, {{.signals = BIT(SIGNAL_INSTRUCTIONS)}}},
    /* branch_retired */
    {CRU2, 0x06, 4, THREAD_SPECIFIC, {{.signals = BIT(SIGNAL_NOT_TAKEN)}, {0}, {.signals = TAKEN_BRANCHES}}},
    /* global_power_events */
    {FSB, 0x13, 1, THREAD_SPECIFIC, {{.clock = CLOCK_CORE}}},
    /* fsb_data_activity: DRDY_OWN */
    {FSB, 0x17, 6, THREAD_INDEPENDENT, {[1] = {.signals = BIT(SIGNAL_LOADS)}}},
    /* tc_deliver_mode: DD, DI and ID */
    {TC,
     0x01,
     8,
     THREAD_INDEPENDENT,
     {[0] = {.clock = CLOCK_CORE, .states = BIT(BOTH_THREADS)},
      [2] = {.clock = CLOCK_CORE, .states = BIT(ONLY_T0)},
      [6] = {.clock = CLOCK_CORE, .states = BIT(ONLY_T1)}}},
};

uint32_t netburst_escr_of(unsigned counter, unsigned escr_select)
{
    /* Counters 16 and 17 join the last group, one on each side. */
    bool is_extra = counter >= GROUPS * GROUP_SIZE;
    unsigned side = is_extra ? counter % 2 : counter % GROUP_SIZE / 2;
    uint32_t escr = bindings[is_extra ? GROUPS - 1 : counter / GROUP_SIZE][escr_select];

    return !escr || (escr == SSU && side) ? 0 : escr + side;
}

bool netburst_escr_exists(uint32_t msr)
{
    if (msr - NETBURST_FIRST_ESCR >= NETBURST_ESCR_ADDRESSES)
        return false;
    for (unsigned counter = 0; counter < NETBURST_COUNTERS; counter += 2)
        for (unsigned select = 0; select < ESCR_SELECTS; select++)
            if (netburst_escr_of(counter, select) == msr)
                return true;
    return false;
}

bool netburst_event(uint32_t escr_msr, unsigned event_select, unsigned event_mask, struct source *source)
{
    *source = (struct source){0};
    for (const struct event *e = events; e < events + LENGTH(events); e++) {
        if (e->escr != (escr_msr & ~1U) || e->select != event_select)
            continue;
        source->thread_independent = e->kind == THREAD_INDEPENDENT;
        for (unsigned bit = 0; bit < e->mask_bits; bit++)
            if (event_mask & BIT(bit)) {
                source->clock |= e->by_mask_bit[bit].clock;
                source->signals |= e->by_mask_bit[bit].signals;
                source->states |= e->by_mask_bit[bit].states;
            }
        return !(event_mask >> e->mask_bits);
    }
    return !event_select && !event_mask; /* no_event */
}

bool netburst_is_unknown(const struct cpu *core, const struct input *input, uint64_t *code)
{
    unsigned n = 0;
    struct source modelled;

    while (&core->netburst.counters[n].input != input)
        n++;
    uint32_t msr = netburst_escr_of(n, field(core->netburst.counters[n].cccr, CCCR_ESCR_SELECT));
    uint64_t escr = core->netburst.escrs[msr - NETBURST_FIRST_ESCR] & (ESCR_EVENT | ESCR_MASK);
    *code = escr << 32 | (core->netburst.counters[n].cccr & CCCR_COMPARATOR) | (msr & ~1U);
    return !netburst_event(msr, field(escr, ESCR_EVENT), field(escr, ESCR_MASK), &modelled);
}
