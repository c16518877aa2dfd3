#include "pebs.h"

#include "machine.h"

struct ds_area {
    uint64_t bts[4];
    uint64_t base, index, maximum, threshold;
    uint64_t reset[4];
};

struct record {
    struct registers registers;
    uint64_t status, data_address, data_source, latency;
    uint64_t eventing_ip, tsx; /* from format 2 */
    uint64_t tsc;              /* from format 3 */
};

static const size_t record_sizes[] = {
    [1] = offsetof(struct record, eventing_ip),
    [2] = offsetof(struct record, tsc),
    [3] = sizeof(struct record),
};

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
    struct pebs_occasion occasion = {counter->precise_distribution, counter->period, ds.reset[counter->bit]};
    uint64_t first = ds.index;
    for (unsigned copies = errata_pebs_copies(&cpu->errata, &occasion); copies; copies--)
        if (ds.index <= ds.maximum && ds.maximum - ds.index >= size &&
            guest->write(cpu->index, ds.index, &record, size))
            ds.index += size;
    guest->write(cpu->index, cpu->ds_area + offsetof(struct ds_area, index), &ds.index, sizeof ds.index);

    intel_load_counter(cpu, counter, occasion.reset_value);
    cpu->intel.status &= ~BIT(counter->bit);
    if (ds.index == first || ds.index < ds.threshold)
        return false;
    cpu->intel.status |= INTEL_STATUS_PEBS_BUFFER;
    return true;
}
