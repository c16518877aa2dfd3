#include "pebs.h"

#include "machine.h"

enum { SHADOW_TICKS = 3, BDM11_LEAST_PERIOD = 100 };

#define BDM55_RESET_BITS BITS(5, 0)

struct ds_area {
    uint64_t bts[4];
    uint64_t base, index, maximum, threshold;
    uint64_t reset[4];
};

struct record {
    struct registers registers;
    uint64_t status, data_address, data_source, latency; /* from format 1 */
    uint64_t eventing_ip, tsx;                           /* from format 2 */
    uint64_t tsc;                                        /* from format 3 */
};

static const size_t record_sizes[] = {
    [0] = offsetof(struct record, status),
    [1] = offsetof(struct record, eventing_ip),
    [2] = offsetof(struct record, tsc),
    [3] = sizeof(struct record),
};

/* A record describes an instruction of this thread, so a clock cannot cause one. */
bool pebs_is_on(const struct cpu *cpu, const struct intel_counter *counter)
{
    return cpu->pebs_enable & BIT(counter->bit) && counter->tap.source.clock == CLOCK_NONE;
}

unsigned pebs_shadow(const struct cpu *cpu, const struct intel_counter *counter)
{
    if (counter->event->timing == PEBS_PRECISE_DISTRIBUTION)
        return cpu->machine->config.fault[FAULT_PDIR_SHADOW];
    return counter->event->timing == PEBS_SHADOWED ? SHADOW_TICKS : 0;
}

static bool has_rival(const struct cpu *cpu, const struct intel_counter *counter)
{
    for (const struct intel_counter *c = cpu->intel.counters; c < cpu->intel.counters + cpu->intel.total; c++)
        if (c != counter && tap_is_open(&c->tap) && cpu->pebs_enable & BIT(c->bit))
            return true;
    return false;
}

/* How many times the record is written: once on a sound chip. */
static unsigned copies_of_record(struct cpu *cpu, const struct intel_counter *counter, uint64_t reset_value)
{
    unsigned copies = 1;

    if (counter->event->timing != PEBS_PRECISE_DISTRIBUTION)
        return copies;
    if (reset_value & BDM55_RESET_BITS && errata_strikes(&cpu->errata, ERRATUM_BDM55))
        copies = 2;
    if (counter->period < BDM11_LEAST_PERIOD && errata_strikes(&cpu->errata, ERRATUM_BDM11))
        copies = 0;
    if (has_rival(cpu, counter) && errata_strikes(&cpu->errata, ERRATUM_BJ97))
        copies = 0;
    return copies;
}

static struct record capture(const struct cpu *cpu, const struct intel_counter *counter, uint64_t eventing_ip)
{
    struct record record = {
        /* Format 3 names the counter; earlier ones copy GLOBAL_STATUS. */
        .status = BIT(counter->bit) | (cpu->type->pebs_format >= 3 ? 0 : cpu->intel.status),
        .eventing_ip = eventing_ip,
        .tsc = cpu->machine->guest->tsc(),
    };
    cpu->machine->guest->registers(cpu->index, &record.registers);
    return record;
}

bool pebs_assist(struct cpu *cpu, struct intel_counter *counter, uint64_t eventing_ip)
{
    const struct guest *guest = cpu->machine->guest;
    size_t size = record_sizes[cpu->type->pebs_format];
    struct ds_area ds;

    counter->armed = false;
    if (!guest->read(cpu->index, cpu->ds_area, &ds, sizeof ds))
        return false;

    struct record record = capture(cpu, counter, eventing_ip);
    uint64_t first = ds.index, reset_value = ds.reset[counter->bit];
    for (unsigned copies = copies_of_record(cpu, counter, reset_value); copies; copies--)
        if (ds.index <= ds.maximum && ds.maximum - ds.index >= size &&
            guest->write(cpu->index, ds.index, &record, size))
            ds.index += size;
    guest->write(cpu->index, cpu->ds_area + offsetof(struct ds_area, index), &ds.index, sizeof ds.index);

    intel_load_counter(cpu, counter, reset_value);
    cpu->intel.status &= ~BIT(counter->bit);
    if (ds.index == first || ds.index < ds.threshold)
        return false;
    cpu->intel.status |= INTEL_STATUS_PEBS_BUFFER;
    return true;
}
