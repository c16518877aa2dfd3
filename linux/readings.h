/* Chooses among runs of one window that all look undisturbed. Needs no hardware. */
#pragma once

#include "runner/cpu/pmu.h"

#define READINGS 3

typedef struct {
    int64_t counts[MAX_SLOTS];
    uint64_t duration;
} Reading;

/*
 * An SMI, a VM exit or an unseen interrupt slows a run and adds to its counts, so the quickest is taken,
 * whatever it read. Noise can make a disturbed run the quickest, though: so each of its counts gives way if
 * the other two agree, and it is above them by no more than such things add.
 */
Reading readings_choose(const Reading readings[READINGS]);
