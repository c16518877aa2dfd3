/* What the measures of interrupts and of PEBS records share. */
#pragma once

#include "runner/measure/trial.h"

#define MAX_BINS 256

/* Samples on each instruction of the kernel's turn, then those elsewhere. */
typedef struct {
    int64_t bins[MAX_BINS + 1];
} Histogram;

/* Shortens the trial's windows to what the machine will sample. Its point then has the turns that are run. */
void sampling_start_trial(Trial *trial);
/* Runs a try's window. While no try is valid, one that is throttled halves the turns for the next. */
Validity sampling_run_window(Trial *trial, Window *window);

/* Both do nothing unless the group asks for a histogram. */
void histogram_add(Histogram *histogram, const Group *group, uint64_t address);
void histogram_print(const Histogram *histogram, const Group *group, Line *line);

/* The outcome of a window that saw `seen` interrupts or records. */
Outcome outcome_of_sampling(int64_t seen, int64_t surplus, int64_t lost, int64_t unflagged, bool storm);
