/*
 * A kind of measurement: the plan's `measure`. Each is one file here, and a row in plan/group.h. There is one
 * trial at a time, so a measure keeps what it adds up to itself.
 */
#pragma once

#include "runner/measure/trial.h"

/* Any but `try_once` may be NULL. */
typedef struct {
    /* Completes a window that window_prepare has laid out: the first slot, and the handler. */
    void (*prepare)(Window *window);
    /* A trial has one record or more. A record starts anew if its tries are taken back. */
    void (*start_trial)(Trial *trial);
    void (*start_record)(void);
    /* Runs its windows with trial_run_window. */
    Validity (*try_once)(Trial *trial, Outcome *outcome);
    /* Adds its own fields to a record that has a valid try. */
    void (*print)(const Trial *trial, Line *line);
} Measure;

const Measure *measure_of(const Group *group);
