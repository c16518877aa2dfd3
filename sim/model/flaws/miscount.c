#include "model/flaws/miscount.h"

#include "model/chip/machine.h"
#include "model/chip/msr.h"

static uint64_t strikes(struct cpu *cpu, enum erratum_id id, uint64_t occasions)
{
    return occasions ? errata_strikes_among(&cpu->errata, id, occasions) : 0;
}

void miscount(struct cpu *cpu, struct activity *done)
{
    uint64_t *of = done->of;
    uint64_t branches = strikes(cpu, ERRATUM_SRF7, of[SIGNAL_FAR]);

    /* Never rare: a window in ring 3 ends with a fault, and must cost the same each time. */
    if (cpu->user && cpu->errata.present & BIT(ERRATUM_INTERRUPT_COUNTS))
        branches += of[SIGNAL_FAULTS];
    if (cpu->misc_enable & MISC_FAST_STRINGS)
        branches += strikes(cpu, ERRATUM_SKL091, of[SIGNAL_STRINGS]);
    if (!(cpu->ls_cfg & LS_CFG_NO_SPEC_LOCK_MAP))
        branches += strikes(cpu, ERRATUM_SPEC_LOCK_MAP, of[SIGNAL_LOCKED]);
    of[SIGNAL_FAR] += branches;
    of[SIGNAL_INSTRUCTIONS] += branches + cpu->pmi.counts;
    cpu->pmi.counts = false;

    if (cpu->config->injected[FAULT_DOUBLE_OPCODE])
        of[SIGNAL_INSTRUCTIONS] += of[SIGNAL_DOUBLED];
    if (!cpu->user)
        of[SIGNAL_INSTRUCTIONS] += strikes(cpu, ERRATUM_BV52, of[SIGNAL_IRETS]);
    if (machine_is_amd(cpu))
        of[SIGNAL_INSTRUCTIONS] += strikes(cpu, ERRATUM_COUNTED_TWICE, of[SIGNAL_X87_CLEARS]);
    of[SIGNAL_RECOUNTED] = strikes(cpu, ERRATUM_COUNTED_TWICE, of[SIGNAL_RECOUNTED]);
    of[SIGNAL_COMPARES] = strikes(cpu, ERRATUM_1292, of[SIGNAL_COMPARES]);
    if (!cpu->machine->noise.write_cost)
        of[SIGNAL_INSTRUCTIONS] -= of[SIGNAL_MSR_WRITES];
}
