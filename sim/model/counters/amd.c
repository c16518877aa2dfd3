#include "model/counters/amd.h"

#include "model/core/counter_faults.h"
#include "model/core/erratum.h"
#include "model/core/input.h"
#include "model/core/pmi.h"
#include "model/core/quirks.h"
#include "model/counters/amd_events.h"
#include "model/counters/unmodelled.h"
#include "model/records/lbr.h"
#include "model/state/faults.h"

#define GLOBAL_STATUS  0xc0000300U
#define GLOBAL_CTRL    0xc0000301U
#define STATUS_CLEAR   0xc0000302U
#define STATUS_SET     0xc0000303U
#define LEGACY_SELECT0 0xc0010000U
#define LEGACY_COUNT0  0xc0010004U
#define SELECT0        0xc0010200U /* selects and counts alternate */

#define SELECT_USR    BIT(16)
#define SELECT_OS     BIT(17)
#define SELECT_EDGE   BIT(18)
#define SELECT_INT    BIT(20)
#define SELECT_ENABLE BIT(22)
#define SELECT_INVERT BIT(23)
#define SELECT_CMASK  BITS(31, 24)
#define SELECT_GUEST  BIT(40)
#define SELECT_HOST   BIT(41)
/* Real chips keep bit 19, which the manual also calls reserved. */
#define SELECT_RESERVED (BIT(21) | BITS(39, 36) | BIT(42) | BITS(63, 44))

enum { WIDTH = 48, MERGED_BITS = 16 };

/* The legacy addresses are other names for the first four counters. */
static bool locate(const struct cpu *cpu, uint32_t msr, unsigned *counter, bool *is_count)
{
    if (msr - LEGACY_SELECT0 < 2 * AMD_LEGACY_COUNTERS) {
        *counter = (msr - LEGACY_SELECT0) % AMD_LEGACY_COUNTERS;
        *is_count = msr >= LEGACY_COUNT0;
        return true;
    }
    *counter = (msr - SELECT0) / 2;
    *is_count = (msr - SELECT0) % 2;
    return cpu->type->general > AMD_LEGACY_COUNTERS && *counter < cpu->type->general;
}

static void reset(struct cpu *cpu)
{
    cpu->amd = (struct amd_pmu){.global_ctrl = LOW_BITS(cpu->type->general)};
}

static bool claims(uint32_t msr)
{
    return msr - LEGACY_SELECT0 < 2 * AMD_LEGACY_COUNTERS || msr - SELECT0 < 2 * AMD_MAX_COUNTERS ||
           (msr >= GLOBAL_STATUS && msr <= STATUS_SET);
}

/* The bits that the next counter holds. 0 for a counter that is not merged. */
static uint64_t top_bits(const struct amd_counter *counter)
{
    return counter->is_merged ? counter[1].value & LOW_BITS(MERGED_BITS) : 0;
}

static uint64_t count_of(const struct amd_counter *counter)
{
    return top_bits(counter) << WIDTH | counter->value;
}

static bool read_msr(const struct cpu *cpu, uint32_t msr, uint64_t *value)
{
    unsigned n;
    bool is_count;

    if (locate(cpu, msr, &n, &is_count)) {
        *value = is_count ? count_of(&cpu->amd.counters[n]) : cpu->amd.counters[n].select;
        return true;
    }
    *value = msr == GLOBAL_STATUS ? cpu->amd.status | cpu->amd.stray
             : msr == GLOBAL_CTRL ? cpu->amd.global_ctrl
                                  : 0;
    return cpu->type->has_perfmon_v2 && msr >= GLOBAL_STATUS && msr <= STATUS_SET;
}

static bool rdpmc(const struct cpu *cpu, uint32_t index, uint64_t *value)
{
    if (index >= cpu->type->general)
        return false;
    *value = count_of(&cpu->amd.counters[index]);
    return true;
}

static bool accepts(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    unsigned n;
    bool is_count;
    struct source source;

    /* Reserved bits are ignored, and so is a write to the status (APM 13.2.1; the PPR's access types). */
    if (locate(cpu, msr, &n, &is_count))
        return is_count || !(value & SELECT_ENABLE) || amd_event(cpu, value, &source) ||
               unmodelled_is_allowed(cpu, n, value & AMD_SELECT_CODE);
    return cpu->type->has_perfmon_v2 && msr >= GLOBAL_STATUS && msr <= STATUS_SET;
}

static uint64_t event_bits(const struct cpu *cpu, uint32_t msr)
{
    unsigned n;
    bool is_count;

    return locate(cpu, msr, &n, &is_count) && !is_count ? AMD_SELECT_CODE : 0;
}

static void add(struct cpu *cpu, unsigned n, uint64_t increments)
{
    struct amd_counter *counter = &cpu->amd.counters[n];
    uint64_t sum = counter->value + increments;

    counter->value = sum & LOW_BITS(WIDTH);
    if (sum < BIT(WIDTH))
        return;
    if (counter->is_merged)
        counter[1].value = (top_bits(counter) + 1) & LOW_BITS(MERGED_BITS);
    if (top_bits(counter))
        return;
    if (counter->interrupts || !cpu->config->injected[FAULT_SILENT_OVERFLOW])
        cpu->amd.status |= BIT(n);
    if (!counter->interrupts || counter->faults.stale || !counter_faults_interrupt(cpu, counter->period))
        return;
    struct occasion at = {.cpu = cpu, .amd_counter = counter, .number = n};
    if (errata_strike(at, LOSES_PMI, 1))
        return;
    while (errata_next(&at, STRAYS_STATUS))
        cpu->amd.stray |= erratum_strikes(&at, 1) ? at.erratum->row->bits : 0;
    cpu->amd.has_interrupted = true;
    pmi_raise(cpu);
    lbr_freeze(cpu);
}

static bool is_merged(const struct cpu *cpu, unsigned n)
{
    return n % 2 == 0 && cpu->amd.counters[n + 1].select & SELECT_ENABLE &&
           amd_is_merge(cpu, cpu->amd.counters[n + 1].select);
}

static void connect_input(struct cpu *cpu, unsigned n)
{
    struct amd_counter *counter = &cpu->amd.counters[n];
    uint64_t select = quirks_obeyed(cpu, counter->select);
    struct input *input = &counter->input;
    unsigned cmask = field(select, SELECT_CMASK);

    counter->interrupts = select & SELECT_INT;
    counter->is_merged = is_merged(cpu, n);
    input->rings[0] = input->rings[1] = 0;
    if (!(select & SELECT_ENABLE) || !(cpu->amd.global_ctrl & BIT(n))) {
        input->level = false;
        return;
    }
    counter->is_modelled = amd_event(cpu, select, &input->source);
    if (input->source.weight == FLOPS && !counter->is_merged)
        input->source.weight = NARROW_FLOPS;
    input->needs_svm = select & (SELECT_GUEST | SELECT_HOST);
    input->guest_only = (select & (SELECT_GUEST | SELECT_HOST)) == SELECT_GUEST;
    input->host_only = (select & (SELECT_GUEST | SELECT_HOST)) == SELECT_HOST;
    input->rings[cpu->thread] = (select & SELECT_OS ? RING_OS : 0) | (select & SELECT_USR ? RING_USER : 0);
    counter->code = field(select, BITS(35, 32)) << 8 | field(select, BITS(7, 0));
    counter->umask = field(select, AMD_SELECT_UMASK);
    errata_run((struct occasion){.cpu = cpu, .amd_counter = counter, .number = n}, ON_CONNECT);
    input->edge = select & SELECT_EDGE;
    input->threshold = cmask ? cmask : input->edge;
    input->invert = cmask && select & SELECT_INVERT;
    unmodelled_connect(cpu, input);
}

static void store(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    struct amd_pmu *pmu = &cpu->amd;
    uint64_t present = LOW_BITS(cpu->type->general);
    unsigned n;
    bool is_count, is_counter = locate(cpu, msr, &n, &is_count);

    if (is_counter && is_count) {
        pmu->counters[n].value = value & LOW_BITS(WIDTH);
        pmu->has_interrupted &= value != 0;
        pmu->counters[n].period = BIT(WIDTH) - pmu->counters[n].value;
        counter_faults_load(&pmu->counters[n].faults, cpu, &pmu->counters[n].input, value >> WIDTH);
    } else if (is_counter) {
        pmu->counters[n].select = value & ~SELECT_RESERVED;
    } else if (msr == GLOBAL_CTRL) {
        pmu->global_ctrl = value & present;
    } else if (msr == STATUS_SET) {
        pmu->status |= value & present;
    } else if (msr == STATUS_CLEAR) {
        pmu->status &= ~value;
        pmu->stray = pmu->status ? pmu->stray : 0;
    }
}

static void write_msr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    store(cpu, msr, value);
    for (unsigned n = 0; n < cpu->type->general; n++) {
        struct amd_counter *c = &cpu->amd.counters[n];
        connect_input(cpu, n);
        add(cpu, n, counter_faults_stop(&c->faults, cpu, &c->input, true, c->interrupts));
    }
}

static bool is_running(const struct cpu *cpu, unsigned n)
{
    return input_is_open(&cpu->amd.counters[n].input) && !(cpu->config->dead_counters & BIT(n));
}

static void count(struct cpu *cpu, const struct span *span)
{
    for (unsigned n = 0; n < cpu->type->general; n++) {
        struct amd_counter *c = &cpu->amd.counters[n];
        if (!is_running(cpu, n))
            continue;
        struct occasion at = {.cpu = cpu, .amd_counter = c, .number = n, .span = span};
        add(cpu, n,
            counter_faults_count(&c->faults, cpu, &c->input, true,
                                 errata_count(at, input_count(&c->input, cpu, span))));
    }
}

static void limit(const struct cpu *cpu, const struct cpu *runner, struct activity *room)
{
    for (unsigned n = 0; n < cpu->type->general; n++) {
        const struct amd_counter *c = &cpu->amd.counters[n];
        uint64_t quiet = c->interrupts ? BIT(WIDTH) - c->value - 1 : UINT64_MAX;
        if (is_running(cpu, n))
            input_limit(&c->input, cpu, runner, counter_faults_room(cpu, quiet), room);
    }
}

static bool any_input(const struct cpu *cpu, bool (*test)(const struct input *input))
{
    for (unsigned i = 0; i < cpu->type->general; i++)
        if (test(&cpu->amd.counters[i].input))
            return true;
    return false;
}

const struct pmu_ops amd_ops = {
    .is_amd = true,
    .reset = reset,
    .claims = claims,
    .read = read_msr,
    .rdpmc = rdpmc,
    .accepts = accepts,
    .event_bits = event_bits,
    .write = write_msr,
    .count = count,
    .limit = limit,
    .any_input = any_input,
};
