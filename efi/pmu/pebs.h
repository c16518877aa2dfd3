/* The debug store and its PEBS records, formats 1 to 6. Needs no hardware. */
#pragma once

#include "runner/cpu/pmu.h"

#define MSR_PEBS_ENABLE  0x3f1U
#define MSR_PEBS_CONTENT 0x3f2U

#define PEBS_LARGEST_RECORD 200
#define PEBS_FIRST_ADAPTIVE 4
#define PEBS_LAST_FORMAT    6

typedef struct {
    _Alignas(64) uint64_t branch_trace[4];
    uint64_t base;
    volatile uint64_t index;
    uint64_t maximum, threshold;
    uint64_t reset[56];
    uint8_t records[MAX_PEBS_RECORDS * PEBS_LARGEST_RECORD];
} DebugStore;

/* Empties the buffer. With `interrupt`, every record raises one. */
void pebs_start(DebugStore *store, const Pmu *pmu, bool interrupt);
void pebs_set_reset(DebugStore *store, const Pmu *pmu, unsigned counter, uint64_t value);

unsigned pebs_count(const DebugStore *store, const Pmu *pmu);
PebsRecord pebs_record(const DebugStore *store, const Pmu *pmu, unsigned index);
