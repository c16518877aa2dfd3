#include "model/counters/pebs.h"

#include "model/core/erratum.h"
#include "model/core/input.h"
#include "model/core/noise.h"
#include "model/counters/intel.h"
#include "model/records/arch_pebs.h"
#include "model/records/pebs_record.h"
#include "model/state/faults.h"

enum { SHADOW_TICKS = 3 };

struct ds_area {
    uint64_t bts[4];
    uint64_t base, index, maximum, threshold;
};

/* Before the fixed counters had PEBS, their bits were for load latency. */
static uint64_t enabled_counters(const struct cpu *cpu)
{
    return cpu->pebs_enable & cpu->type->pebs_counters;
}

bool pebs_is_missing(const struct cpu *cpu, const struct intel_counter *counter)
{
    return cpu->config->injected[FAULT_PEBS_ONLY] && counter->pebs_rule && counter->pebs_rule->required &&
           !pebs_is_on(cpu, counter);
}

/* Only with extended PEBS can a clock cause a record (Linux's PMU_FL_PEBS_ALL, in intel_pebs_constraints). */
bool pebs_is_on(const struct cpu *cpu, const struct intel_counter *counter)
{
    uint64_t allowed = counter->pebs_rule ? counter->pebs_rule->counters : UINT64_MAX;
    return enabled_counters(cpu) & allowed & BIT(counter->bit) &&
           (counter->input.source.clock == CLOCK_NONE || pebs_has_baseline(cpu));
}

bool pebs_is_prompt(const struct cpu *cpu, const struct intel_counter *counter)
{
    return cpu->type->pdist_counters & BIT(counter->bit) && !pebs_shadow(cpu, counter);
}

unsigned pebs_shadow(const struct cpu *cpu, const struct intel_counter *counter)
{
    if (counter->event->timing == PEBS_PRECISE_DISTRIBUTION)
        return cpu->config->fault[FAULT_PDIR_SHADOW];
    return counter->event->timing == PEBS_SHADOWED ? SHADOW_TICKS : 0;
}

/* How many times the record is written: once on a sound chip. */
static unsigned copies_of_record(struct cpu *cpu, struct intel_counter *counter, uint64_t reset_value)
{
    struct occasion at = {.cpu = cpu, .counter = counter, .reset_value = reset_value};

    if (cpu->config->injected[FAULT_PEBS_SILENT])
        return 0;
    unsigned copies = 1 + errata_strike(at, REPEATS_RECORD, 1);
    return errata_strike(at, LOSES_RECORD, 1) ? 0 : copies;
}

/* The reset values follow the area's other fields. Format 4 has 8 for general counters, and later ones 32. */
static uint64_t reset_address(const struct cpu *cpu, unsigned bit)
{
    unsigned slot =
        cpu->type->pebs_format == 4 && bit >= INTEL_FIRST_FIXED_BIT ? bit - INTEL_FIRST_FIXED_BIT + 8 : bit;
    return cpu->ds_area + sizeof(struct ds_area) + slot * sizeof(uint64_t);
}

/* What a counter's assist did. */
struct assist {
    uint64_t reset_value;
    bool wrote, is_at_threshold;
};

/* False if the debug store cannot be read. */
static bool write_to_debug_store(struct cpu *cpu, struct intel_counter *counter, uint64_t eventing_ip,
                                 struct assist *done)
{
    const struct guest *guest = cpu->machine->guest;
    struct ds_area ds;

    if (!guest->read(cpu->index, cpu->ds_area, &ds, sizeof ds) ||
        !guest->read(cpu->index, reset_address(cpu, counter->bit), &done->reset_value, sizeof(uint64_t)))
        return false;

    struct pebs_record record = pebs_capture(cpu, counter, eventing_ip);
    uint64_t first = ds.index, size = record.size;
    for (unsigned copies = copies_of_record(cpu, counter, done->reset_value); copies; copies--)
        if (ds.index <= ds.maximum && ds.maximum - ds.index >= size &&
            guest->write(cpu->index, ds.index, record.words, size))
            ds.index += size;
    guest->write(cpu->index, cpu->ds_area + offsetof(struct ds_area, index), &ds.index, sizeof ds.index);
    done->wrote = ds.index != first;
    done->is_at_threshold = ds.index >= ds.threshold;
    return true;
}

static void write_to_own_buffer(struct cpu *cpu, struct intel_counter *counter, uint64_t eventing_ip,
                                struct assist *done)
{
    done->reset_value = arch_pebs_reload(counter);
    for (unsigned copies = copies_of_record(cpu, counter, done->reset_value); copies; copies--)
        done->wrote |= arch_pebs_write(cpu, counter, eventing_ip);
    done->is_at_threshold = arch_pebs_is_at_threshold(cpu);
}

bool pebs_assist(struct cpu *cpu, struct intel_counter *counter, uint64_t eventing_ip)
{
    bool is_architectural = pebs_is_architectural(cpu->type);
    struct assist done = {0};

    counter->armed = counter->is_late = false;
    if (is_architectural)
        write_to_own_buffer(cpu, counter, eventing_ip, &done);
    else if (!write_to_debug_store(cpu, counter, eventing_ip, &done))
        return false;

    intel_load_counter(cpu, counter, done.reset_value);
    counter->armed = cpu->config->injected[FAULT_PEBS_FLOOD];
    /* Under noise, the event that wrote the record may count towards the next. */
    if (counter->period > 1 && !pebs_is_prompt(cpu, counter))
        counter->value += noise_below(cpu->machine, 2);
    cpu->intel.status &= ~BIT(counter->bit);
    if (!done.wrote || (!done.is_at_threshold && !cpu->config->injected[FAULT_EAGER_THRESHOLD]))
        return false;
    cpu->intel.status |= is_architectural ? STATUS_PEBS_THRESHOLD : INTEL_STATUS_PEBS_BUFFER;
    return true;
}
