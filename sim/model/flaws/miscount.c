#include "model/flaws/miscount.h"

#include "model/chip/msr.h"
#include "model/chip/state.h"

static uint64_t strikes(struct cpu *cpu, enum erratum_id id, uint64_t occasions)
{
    return occasions ? errata_strikes_among(&cpu->errata, id, occasions) : 0;
}

enum { ALWAYS, FAST_STRINGS = 1, SPECULATIVE_LOCKS = 2, RING_0 = 4, AMD = 8 };

/* Under its conditions, each makes some of its occasions count as one more instruction. */
static const struct surplus {
    enum erratum_id erratum;
    unsigned conditions;
    enum signal occasion;
    bool is_branch;
} surpluses[] = {
    {ERRATUM_SRF7, ALWAYS, SIGNAL_FAR, true},
    {ERRATUM_SKL091, FAST_STRINGS, SIGNAL_STRINGS, true},
    {ERRATUM_SPEC_LOCK_MAP, SPECULATIVE_LOCKS, SIGNAL_LOCKED, true},
    {ERRATUM_BV52, RING_0, SIGNAL_IRETS, false},
    {ERRATUM_COUNTED_TWICE, AMD, SIGNAL_X87_CLEARS, false},
};

static unsigned conditions_of(const struct cpu *cpu)
{
    return (cpu->misc_enable & MISC_FAST_STRINGS ? FAST_STRINGS : 0) |
           (cpu->ls_cfg & LS_CFG_NO_SPEC_LOCK_MAP ? 0 : SPECULATIVE_LOCKS) | (cpu->user ? 0 : RING_0) |
           (cpu_is_amd(cpu) ? AMD : 0);
}

void miscount(struct cpu *cpu, struct activity *done)
{
    uint64_t *of = done->of, branches = 0;
    unsigned conditions = conditions_of(cpu);

    for (const struct surplus *row = surpluses; row < surpluses + LENGTH(surpluses); row++)
        if (!(row->conditions & ~conditions))
            *(row->is_branch ? &branches : &of[SIGNAL_INSTRUCTIONS]) +=
                strikes(cpu, row->erratum, of[row->occasion]);
    /* Never rare: a window in ring 3 ends with a fault, and must cost the same each time. */
    if (cpu->user && cpu->errata.present & BIT(ERRATUM_INTERRUPT_COUNTS))
        branches += of[SIGNAL_FAULTS];
    of[SIGNAL_FAR] += branches;
    of[SIGNAL_INSTRUCTIONS] += branches + cpu->pmi.counts;
    cpu->pmi.counts = false;

    if (cpu->config->injected[FAULT_DOUBLE_OPCODE])
        of[SIGNAL_INSTRUCTIONS] += of[SIGNAL_DOUBLED];
    of[SIGNAL_RECOUNTED] = strikes(cpu, ERRATUM_COUNTED_TWICE, of[SIGNAL_RECOUNTED]);
    of[SIGNAL_COMPARES] = strikes(cpu, ERRATUM_1292, of[SIGNAL_COMPARES]);
    if (!cpu->machine->noise.write_cost)
        of[SIGNAL_INSTRUCTIONS] -= of[SIGNAL_MSR_WRITES];
}
