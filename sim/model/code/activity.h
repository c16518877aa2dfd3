/*
 * What a stretch of code does, as far as a counter can tell. Every event is a sum of these signals.
 *
 * Assumed: a faulting instruction does not retire, and a REP instruction retires once, with the loads and
 * stores of one iteration. Each memory operand, push and pop is one load or store. INT stores five words
 * and IRET loads five; delivering an interrupt counts as nothing. Of the two WRMSRs around a window, the
 * closing one is counted. Counts across an exception are exact in long mode only.
 *
 * An instruction is one tick with one issue slot, a divide 30 ticks and PAUSE 5,000. Events fall in the
 * last tick.
 */
#pragma once

#include "model/bits.h"

enum signal {
    SIGNAL_TICKS, /* of the core clock */
    SIGNAL_INSTRUCTIONS,
    SIGNAL_LOADS,
    SIGNAL_STORES,
    SIGNAL_PAUSES,
    SIGNAL_TAKEN_BACKWARD, /* conditional branches, like the next two */
    SIGNAL_TAKEN_FORWARD,
    SIGNAL_NOT_TAKEN,
    SIGNAL_JUMPS, /* near and unconditional, like the next four; these two are direct */
    SIGNAL_CALLS,
    SIGNAL_INDIRECT_JUMPS,
    SIGNAL_INDIRECT_CALLS,
    SIGNAL_RETURNS,
    SIGNAL_FAR,
    SIGNAL_SMIS,
    SIGNAL_FP_SCALAR_DOUBLE, /* in the order of the bits of Intel's unit mask */
    SIGNAL_FP_SCALAR_SINGLE,
    SIGNAL_FP_128_DOUBLE,
    SIGNAL_FP_128_SINGLE,
    SIGNAL_FP_256_DOUBLE,
    SIGNAL_FP_256_SINGLE,
    SIGNAL_FP_OPS, /* SSE and AVX instructions on floating-point values, which `ops` sorts */
    SIGNAL_OPS,    /* instructions, but for the second of a fused pair */
    SIGNAL_MMX,
    SIGNAL_ODD_OPCODES, /* which stand for whatever no kernel declares */
    /* Decoding does not give these, and only the fault `all-events` has them watched. */
    SIGNAL_MISPREDICTS,
    SIGNAL_SPLIT_LOADS,
    SIGNAL_SPLIT_STORES,
    SIGNAL_L1_MISSES, /* of loads, like the next three */
    SIGNAL_L2_MISSES,
    SIGNAL_L3_MISSES,
    SIGNAL_TLB_MISSES,
    /* No event has these on a sound chip: they are what errata miscount. */
    SIGNAL_MSR_WRITES,
    SIGNAL_STRINGS, /* REP MOVS and STOS */
    SIGNAL_LOCKED,
    SIGNAL_COMPARES,
    SIGNAL_IRETS,
    SIGNAL_RECOUNTED,  /* the opcodes that NetBurst counts twice */
    SIGNAL_X87_CLEARS, /* FNCLEX and FNINIT with an exception flag set */
    SIGNAL_FAULTS,
    SIGNAL_FENCES, /* MFENCE */
    SIGNAL_CPUIDS,
    SIGNAL_MMX_STORES,
    SIGNAL_TAGGED_OPS, /* by IBS */
    SIGNAL_DOUBLED,    /* the opcode of the fault double-opcode */
    SIGNALS,
};

#define TAKEN_CONDITIONALS   (BIT(SIGNAL_TAKEN_BACKWARD) | BIT(SIGNAL_TAKEN_FORWARD))
#define CONDITIONAL_BRANCHES (TAKEN_CONDITIONALS | BIT(SIGNAL_NOT_TAKEN))
#define ALL_JUMPS            (BIT(SIGNAL_JUMPS) | BIT(SIGNAL_INDIRECT_JUMPS))
#define ALL_CALLS            (BIT(SIGNAL_CALLS) | BIT(SIGNAL_INDIRECT_CALLS))
#define INDIRECT_BRANCHES    (BIT(SIGNAL_INDIRECT_JUMPS) | BIT(SIGNAL_INDIRECT_CALLS))
#define FLOATING_POINT       (LOW_BITS(6) << SIGNAL_FP_SCALAR_DOUBLE)
#define NEAR_TAKEN_BRANCHES  (TAKEN_CONDITIONALS | ALL_JUMPS | ALL_CALLS | BIT(SIGNAL_RETURNS))
#define TAKEN_BRANCHES       (NEAR_TAKEN_BRANCHES | BIT(SIGNAL_FAR))
#define ALL_BRANCHES         (TAKEN_BRANCHES | BIT(SIGNAL_NOT_TAKEN))
#define ACCESS_SIGNALS       BITS(SIGNAL_TLB_MISSES, SIGNAL_SPLIT_LOADS)

/* In the order of the signals. */
enum fp_width { SCALAR_DOUBLE, SCALAR_SINGLE, DOUBLE_128, SINGLE_128, DOUBLE_256, SINGLE_256, FP_WIDTHS };

/* The types that AMD's events tell apart. */
enum fp_type {
    FP_ADD,
    FP_SUBTRACT,
    FP_MULTIPLY,
    FP_MULTIPLY_ADD,
    FP_DIVIDE,
    FP_ROOT,
    FP_COMPARE,
    FP_CONVERT,
    FP_BLEND,
    FP_SHUFFLE,
    FP_LOGICAL,
    FP_OTHER,
    FP_TYPES,
};

enum { DIVIDE_TICKS = 30, PAUSE_TICKS = 5000 };
/* No instruction has more loads, or more stores, than an interrupt frame has words. */
enum { MAX_ACCESSES = 5 };

struct activity {
    uint64_t of[SIGNALS];
    uint32_t ops[FP_WIDTHS][FP_TYPES];
};

static inline void activity_add(struct activity *sum, const struct activity *part, uint64_t times)
{
    for (unsigned s = 0; s < SIGNALS; s++)
        sum->of[s] += part->of[s] * times;
    for (unsigned width = 0; part->of[SIGNAL_FP_OPS] && width < FP_WIDTHS; width++)
        for (unsigned type = 0; type < FP_TYPES; type++)
            sum->ops[width][type] += part->ops[width][type] * times;
}

/* `part` has no floating point. */
static inline void activity_remove(struct activity *sum, const struct activity *part)
{
    for (unsigned s = 0; s < SIGNALS; s++)
        sum->of[s] -= part->of[s];
}

static inline void activity_limit(struct activity *room, enum signal signal, uint64_t limit)
{
    room->of[signal] = smaller(room->of[signal], limit);
}
