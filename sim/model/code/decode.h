/* Classifies one x86 instruction. Its length is known, so the processor's mode need not be. */
#pragma once

#include "model/code/floating.h"

enum { MAX_INSTRUCTION_BYTES = 15 };
enum { LOOPNE = 0xe0, LOOPE, LOOP, JRCXZ };

/* These bits of a Jcc opcode pick the test, and bit 0 negates it. */
#define JCC_TEST BITS(3, 1)

/* Where execution goes next. */
enum flow {
    FLOW_NEXT,
    FLOW_REPEAT,      /* a REP string instruction: to itself, until it is done */
    FLOW_CONDITIONAL, /* to the displacement, or on */
    FLOW_DIRECT,      /* to the displacement */
    FLOW_INDIRECT,    /* anywhere, in any ring */
};

/* Instructions that the simulator has to see as they run. */
enum special {
    SPECIAL_NONE,
    SPECIAL_HALT,
    SPECIAL_CPUID,
    SPECIAL_RDMSR,
    SPECIAL_WRMSR,
    SPECIAL_RDPMC,
    SPECIAL_RDTSC,
    SPECIAL_RDTSCP,
    SPECIAL_X87_CLEAR,
    SPECIAL_VMRUN,
    SPECIAL_WIDE_CMPXCHG,
    SPECIALS,
};

struct instruction {
    int32_t displacement; /* from the instruction's end */
    struct arithmetic arithmetic;
    bool is_doubled, is_mfence, is_mmx, is_nop;
    bool is_joined;        /* it is dispatched in one op with the instruction before it */
    bool has_plain_access; /* a move or integer arithmetic, with an operand in memory */
    uint16_t ticks;
    uint8_t length, loads, stores;
    uint8_t flow;       /* enum flow */
    uint8_t special;    /* enum special */
    uint8_t branch;     /* the signal of an unconditional branch, or 0 */
    uint8_t miscounted; /* the signal by which errata know it, or 0 */
    uint8_t fusible;    /* enum fusible */
    uint8_t opcode;     /* the last opcode byte */
};

/* From now on, instructions with these opcode bytes, such as 0x0faf, give SIGNAL_DOUBLED. */
void decode_watch(uint32_t opcode_bytes);

struct instruction decode(const uint8_t *bytes, size_t length);

/* Adds one retirement to `sum`. `taken` matters for a conditional branch only. */
void decode_retire(const struct instruction *instruction, bool taken, struct activity *sum);
void decode_retire_times(const struct instruction *instruction, bool taken, uint64_t times,
                         struct activity *sum);

/* Whether it is a conditional branch on the flags alone, unlike LOOP and JRCXZ. */
static inline bool decode_is_jcc(const struct instruction *instruction)
{
    return instruction->flow == FLOW_CONDITIONAL && instruction->opcode < LOOPNE;
}

/* Whether a conditional branch was taken, from the registers that it left. */
bool decode_was_taken(const struct instruction *instruction, uint64_t rflags, uint64_t rcx);
