/* A translated block, decoded once. Only its last instruction can branch. */
#pragma once

#include "model/code/decode.h"
#include "model/code/history.h"
#include "model/state/core_type.h"
#include "plugin_api.h"

struct block {
    /* What every run needs comes first, in few cache lines. */
    uint64_t runs[2]; /* whole ones that are in no sum yet, by whether the branch was taken */
    uint64_t weight;  /* the most that one run adds to any signal */
    uint64_t ticks;
    unsigned count, size; /* instructions and bytes */
    bool loops;           /* its branch goes to its own start */
    struct instruction last;
    struct predictor predictor;

    struct block *older, *next_with_runs;
    struct activity body; /* of all instructions but the last */
    struct instruction instructions[];
};

struct block *block_translate(const struct plugin_tb *tb, const struct profile *profile);

/* For when QEMU has discarded all its translations. */
void block_free_all(void);

static inline const struct instruction *block_last(const struct block *block)
{
    return &block->last;
}

/* Notes whole runs, which block_add_runs later adds to a sum, all blocks at once. */
void block_note_runs(const struct block *block, bool taken, uint64_t times);
void block_add_runs(struct activity *sum);

/* Whether the run that went on to `next` ended in a mispredicted branch. */
bool block_mispredicts(const struct block *block, bool taken, uint64_t next);

/* Adds the instructions that start before `offset` to `sum`. They must not include a branch. */
void block_add_prefix(const struct block *block, uint64_t offset, struct activity *sum);

/* Whether a run stays within `room`, whichever way it branches. */
bool block_fits(const struct block *block, const struct activity *room);
