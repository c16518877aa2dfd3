/* MSR writes that can be undone, which is how pmuvet leaves the PMU as it found it. */
#pragma once

#include "runner/cpu/pmu.h"
#include "runner/lib/transcript.h"

/* More than a plan's steps and counters can fill. */
#define MAX_JOURNAL_ENTRIES 96

typedef struct {
    unsigned count;
    Register old[MAX_JOURNAL_ENTRIES];
    Transcript transcript;
} Journal;

/* For a write that needs no undoing. */
void journal_put(Journal *journal, uint32_t msr, uint64_t value);
void journal_write(Journal *journal, uint32_t msr, uint64_t value);
void journal_change(Journal *journal, uint32_t msr, uint64_t clear, uint64_t set);

/* Undoes the writes, last first. If one faults, another call goes on with the rest. */
void journal_undo(Journal *journal);
/* The same, but leaves the first `count` writes. */
void journal_undo_to(Journal *journal, unsigned count);
