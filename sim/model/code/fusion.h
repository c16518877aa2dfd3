/*
 * Macro-fusion: an instruction that sets flags retires together with the conditional branch after it.
 * docs/simulator.md gives the pairs and their sources.
 */
#pragma once

#include "model/code/operands.h"

struct instruction;

/* What an instruction is, as the first of a pair. */
enum fusible {
    FUSIBLE_NOT,
    FUSIBLE_TEST,
    FUSIBLE_CMP,
    FUSIBLE_AND,
    FUSIBLE_ADD_SUB,
    FUSIBLE_INC_DEC,
    FUSIBLE_OR_XOR,
    FUSIBLES,
};

/* The generation whose pairs a core fuses. */
enum fusion { FUSION_NONE, FUSION_NEHALEM, FUSION_SANDY_BRIDGE, FUSION_ZEN, FUSION_ZEN3, FUSIONS };

enum fusible fusion_classify(const struct encoding *encoding);
bool fusion_joins(enum fusion fusion, const struct instruction *first, const struct instruction *second);
