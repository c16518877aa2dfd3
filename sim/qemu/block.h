/* A translated block, decoded once. Only its last instruction can branch. */
#pragma once

#include "model/code/decode.h"
#include "plugin_api.h"

struct block {
    struct block *older;
    struct activity body; /* of all instructions but the last */
    uint64_t weight;      /* the most that one run adds to any signal */
    unsigned count, size; /* instructions and bytes */
    bool loops;           /* its branch goes to its own start */
    struct instruction instructions[];
};

struct block *block_translate(const struct plugin_tb *tb);

/* For when QEMU has discarded all its translations. */
void block_free_all(void);

static inline const struct instruction *block_last(const struct block *block)
{
    return &block->instructions[block->count - 1];
}

/* Adds the instructions that start before `offset` to `sum`. They must not include a branch. */
void block_add_prefix(const struct block *block, uint64_t offset, struct activity *sum);

/* Whether a run stays within `room`, whichever way it branches. */
bool block_fits(const struct block *block, const struct activity *room);
