#include "efi/pmu/pebs.h"

typedef struct {
    unsigned size, rip, r15, address, counters;
} Layout;

/* Format 1 has no eventing IP. Before format 3, `counters` is a copy of GLOBAL_STATUS. */
static const Layout layouts[] = {
    [1] = {.size = 176, .rip = 0x08, .r15 = 0x88, .address = 0x08, .counters = 0x90},
    [2] = {.size = 192, .rip = 0x08, .r15 = 0x88, .address = 0xb0, .counters = 0x90},
    [3] = {.size = 200, .rip = 0x08, .r15 = 0x88, .address = 0xb0, .counters = 0x90},
    /* Adaptive: the basic group, then the registers. */
    [4] = {.size = 176, .rip = 0x28, .r15 = 0xa8, .address = 0x08, .counters = 0x10},
    [5] = {.size = 176, .rip = 0x28, .r15 = 0xa8, .address = 0x08, .counters = 0x10},
    /* Linux reads it as format 5 (arch/x86/events/intel/ds.c, intel_ds_init). */
    [6] = {.size = 176, .rip = 0x28, .r15 = 0xa8, .address = 0x08, .counters = 0x10},
};

/* The basic group alone. Its only address is the eventing IP. */
static const Layout basic = {.size = 32, .rip = 0x08, .address = 0x08, .counters = 0x10};

static const Layout *layout_of(const Pmu *pmu)
{
    return pmu->pebs_is_basic ? &basic : &layouts[pmu->pebs_format];
}

void pebs_start(DebugStore *store, const Pmu *pmu, bool interrupt)
{
    uint64_t size = layout_of(pmu)->size;
    store->base = store->index = (uintptr_t)store->records;
    store->maximum = store->base + MAX_PEBS_RECORDS * size;
    store->threshold = interrupt ? store->base + size : store->maximum + size;
}

void pebs_set_reset(DebugStore *store, const Pmu *pmu, unsigned counter, uint64_t value)
{
    /* Format 4 has room for 8 general counters before the fixed ones, and later ones for 32. */
    store->reset[pmu->pebs_format == 4 && counter >= FIRST_FIXED ? counter - FIRST_FIXED + 8 : counter] =
        value;
}

unsigned pebs_count(const DebugStore *store, const Pmu *pmu)
{
    uint64_t count = (store->index - store->base) / layout_of(pmu)->size;
    return MIN(count, MAX_PEBS_RECORDS);
}

PebsRecord pebs_record(const DebugStore *store, const Pmu *pmu, unsigned index)
{
    const Layout *layout = layout_of(pmu);
    const uint8_t *record = store->records + (size_t)index * layout->size;
    return (PebsRecord){
        .rip = load_bytes(record + layout->rip, 8),
        .turns_left = pmu->pebs_is_basic ? 0 : load_bytes(record + layout->r15, 8),
        .address = load_bytes(record + layout->address, 8),
        .counters = load_bytes(record + layout->counters, 8),
    };
}
