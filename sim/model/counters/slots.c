#include "model/counters/slots.h"

#include "model/state/faults.h"

/* Fixed counter 3 counts ticks, which are shared out in quarters. */
enum { PARTS = 4, LOST_TO_A_JUMP = 2 };

void slots_note(struct cpu *cpu, const struct activity *activity)
{
    uint64_t *shares = cpu->intel.shares, taken = 0;

    for (uint64_t left = TAKEN_BRANCHES; left; left &= left - 1)
        taken += activity->of[__builtin_ctzll(left)];
    shares[RETIRING] += activity->of[SIGNAL_INSTRUCTIONS];
    shares[HEAVY] += activity->of[SIGNAL_STRINGS];
    shares[BAD_SPECULATION] += activity->of[SIGNAL_MISPREDICTS];
    shares[MISPREDICTED] = shares[BAD_SPECULATION];
    shares[FRONT_END] += LOST_TO_A_JUMP * taken;
    shares[FETCH_LATENCY] = shares[FRONT_END];
    shares[MEMORY] += activity->of[SIGNAL_LOADS] + activity->of[SIGNAL_STORES];
}

uint64_t slots_metrics(const struct cpu *cpu, uint64_t ticks)
{
    uint64_t bytes[SHARES], value = 0;

    if (!ticks)
        return 0;
    for (unsigned share = 0; share < SHARES; share++)
        bytes[share] = smaller(UINT8_MAX * cpu->intel.shares[share] / (PARTS * ticks), UINT8_MAX);
    bytes[BACK_END] =
        UINT8_MAX - smaller(bytes[RETIRING] + bytes[BAD_SPECULATION] + bytes[FRONT_END], UINT8_MAX);
    if (cpu->config->injected[FAULT_LOST_SLOTS])
        bytes[BACK_END] = 0;
    bytes[MEMORY] = smaller(bytes[MEMORY], bytes[BACK_END]);
    /* The second level came with Golden Cove, as architectural branch records did. */
    for (unsigned share = 0; share < (cpu->type->lbr == LBR_ARCHITECTURAL ? SHARES : HEAVY); share++)
        value |= bytes[share] << 8 * share;
    return value;
}
