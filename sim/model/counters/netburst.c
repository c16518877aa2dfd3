#include "model/counters/netburst.h"

#include "model/core/counter_faults.h"
#include "model/core/erratum.h"
#include "model/core/input.h"
#include "model/core/pmi.h"
#include "model/counters/netburst_events.h"
#include "model/counters/unmodelled.h"
#include "model/state/faults.h"

enum { COUNTER0 = 0x300, CCCR0 = 0x360, WIDTH = 40 };

#define ESCR_T1_USR  BIT(0)
#define ESCR_T1_OS   BIT(1)
#define ESCR_T0_USR  BIT(2)
#define ESCR_T0_OS   BIT(3)
#define ESCR_THREADS BITS(3, 0)
#define ESCR_MASK    BITS(24, 9)
#define ESCR_EVENT   BITS(30, 25)

#define CCCR_ENABLE        BIT(12)
#define CCCR_ESCR_SELECT   BITS(15, 13)
#define CCCR_ACTIVE_THREAD BITS(17, 16)
#define CCCR_COMPARE       BIT(18)
#define CCCR_COMPLEMENT    BIT(19)
#define CCCR_THRESHOLD     BITS(23, 20)
#define CCCR_EDGE          BIT(24)
#define CCCR_FORCE_OVF     BIT(25)
#define CCCR_PMI_T0        BIT(26)
#define CCCR_PMI_T1        BIT(27)
#define CCCR_CASCADE       BIT(30)
#define CCCR_OVF           BIT(31)

#define RDPMC_FAST (1U << 31)

/* The other three modes are the number of active threads. */
enum { MODE_ANY = 3 };

static struct cpu *thread_0(const struct cpu *cpu)
{
    return &cpu->machine->cpus[cpu->index - cpu->thread];
}

static void reset(struct cpu *cpu)
{
    cpu->netburst = (struct netburst_pmu){0};
}

static bool claims(uint32_t msr)
{
    return msr - COUNTER0 < NETBURST_COUNTERS || msr - CCCR0 < NETBURST_COUNTERS ||
           msr - NETBURST_FIRST_ESCR < NETBURST_ESCR_ADDRESSES;
}

static bool read_msr(const struct cpu *cpu, uint32_t msr, uint64_t *value)
{
    const struct netburst_pmu *pmu = &thread_0(cpu)->netburst;

    if (msr - COUNTER0 < NETBURST_COUNTERS)
        *value = pmu->counters[msr - COUNTER0].value;
    else if (msr - CCCR0 < NETBURST_COUNTERS)
        *value = pmu->counters[msr - CCCR0].cccr;
    else if (netburst_escr_exists(msr))
        *value = pmu->escrs[msr - NETBURST_FIRST_ESCR];
    else
        return false;
    return true;
}

static bool rdpmc(const struct cpu *cpu, uint32_t index, uint64_t *value)
{
    uint32_t counter = index & ~RDPMC_FAST;

    if (counter >= NETBURST_COUNTERS)
        return false;
    *value = thread_0(cpu)->netburst.counters[counter].value & LOW_BITS(index & RDPMC_FAST ? 32 : WIDTH);
    return true;
}

/* The MSR of the ESCR that feeds a counter, or 0 if the counter is off or has none. */
static uint32_t feeder(unsigned counter, uint64_t cccr)
{
    return cccr & CCCR_ENABLE ? netburst_escr_of(counter, field(cccr, CCCR_ESCR_SELECT)) : 0;
}

static bool may_feed(const struct cpu *cpu, unsigned counter, uint32_t msr, uint64_t escr)
{
    struct source source;
    return !(escr & ESCR_THREADS) ||
           netburst_event(msr, field(escr, ESCR_EVENT), field(escr, ESCR_MASK), &source) ||
           unmodelled_is_allowed(cpu, counter, escr & (ESCR_EVENT | ESCR_MASK));
}

static bool accepts_cccr(const struct cpu *cpu, unsigned counter, uint64_t cccr)
{
    uint32_t msr = feeder(counter, cccr);

    /* Cascading is not modelled. */
    if (cccr & CCCR_CASCADE || (!cpu->sibling && cccr & CCCR_PMI_T1))
        return false;
    if (!(cccr & CCCR_ENABLE))
        return true;
    if (!msr || (!cpu->sibling && field(cccr, CCCR_ACTIVE_THREAD) != MODE_ANY))
        return false;
    return may_feed(cpu, counter, msr, thread_0(cpu)->netburst.escrs[msr - NETBURST_FIRST_ESCR]);
}

static bool accepts_escr(const struct cpu *cpu, uint32_t msr, uint64_t escr)
{
    if (!cpu->sibling && escr & (ESCR_T1_OS | ESCR_T1_USR))
        return false;
    for (unsigned i = 0; i < NETBURST_COUNTERS; i++)
        if (feeder(i, thread_0(cpu)->netburst.counters[i].cccr) == msr)
            return may_feed(cpu, i, msr, escr);
    return true;
}

/* The core's masks have dealt with the reserved bits. */
static bool accepts(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    if (msr - COUNTER0 < NETBURST_COUNTERS)
        return true;
    if (msr - CCCR0 < NETBURST_COUNTERS)
        return accepts_cccr(cpu, msr - CCCR0, value);
    return netburst_escr_exists(msr) && accepts_escr(cpu, msr, value);
}

static uint64_t event_bits(const struct cpu *cpu, uint32_t msr)
{
    (void)cpu;
    return netburst_escr_exists(msr) ? ESCR_EVENT | ESCR_MASK : 0;
}

/* A thread-independent event has no thread of its own, so the T0 and T1 bits are ORed (SDM table 18-67). */
static void merge_threads(struct input *input, uint32_t filter_fault)
{
    if (filter_fault == FILTER_ALWAYS_SPECIFIC)
        input->source.thread_independent = false;
    if (input->source.thread_independent || filter_fault == FILTER_IGNORES_THREAD)
        input->rings[0] = input->rings[1] = input->rings[0] | input->rings[1];
}

static void connect_input(struct cpu *core, unsigned counter)
{
    struct netburst_pmu *pmu = &core->netburst;
    struct input *input = &pmu->counters[counter].input;
    uint64_t cccr = pmu->counters[counter].cccr;
    uint32_t msr = feeder(counter, cccr);
    uint64_t escr = msr ? pmu->escrs[msr - NETBURST_FIRST_ESCR] : 0;

    input->rings[0] = (escr & ESCR_T0_OS ? RING_OS : 0) | (escr & ESCR_T0_USR ? RING_USER : 0);
    input->rings[1] = (escr & ESCR_T1_OS ? RING_OS : 0) | (escr & ESCR_T1_USR ? RING_USER : 0);
    if (!input_is_open(input)) {
        input->level = false;
        return;
    }
    if (!netburst_event(msr, field(escr, ESCR_EVENT), field(escr, ESCR_MASK), &input->source))
        input->source = (struct source){0};
    merge_threads(input, core->config->fault[FAULT_THREAD_FILTER]);
    /* The comparator tests for more than the threshold. */
    input->threshold = cccr & CCCR_COMPARE ? field(cccr, CCCR_THRESHOLD) + 1 : 0;
    input->invert = cccr & CCCR_COMPLEMENT;
    input->edge = cccr & CCCR_EDGE;
    unmodelled_connect(core, input);
}

static void interrupt(struct cpu *core, const struct netburst_counter *counter)
{
    bool swapped = core->config->injected[FAULT_SWAP_PMI];
    struct cpu *threads[] = {core, core->sibling};

    for (unsigned t = 0; t < MAX_THREADS; t++)
        if (threads[t] && counter->cccr & CCCR_PMI_T0 << (t ^ swapped) &&
            (counter->cccr & CCCR_FORCE_OVF || counter_faults_interrupt(threads[t], counter->period)))
            pmi_raise(threads[t]);
}

/* The interrupt comes with the event after the overflow (SDM 18.15.5.8). */
static void advance(struct cpu *core, struct netburst_counter *counter, uint64_t increments)
{
    uint64_t sum = counter->value + increments;
    bool forced = counter->cccr & CCCR_FORCE_OVF;

    if (!increments)
        return;
    if (forced || counter->armed || sum > BIT(WIDTH))
        interrupt(core, counter);
    if (forced || sum >= BIT(WIDTH))
        counter->cccr |= CCCR_OVF;
    counter->armed = sum == BIT(WIDTH);
    counter->value = sum & LOW_BITS(WIDTH);
}

bool netburst_is_first_write(const struct cpu *core, unsigned number)
{
    const struct netburst_pmu *pmu = &core->netburst;
    uint32_t escr = feeder(number, pmu->counters[number].cccr | CCCR_ENABLE);

    return escr && pmu->escrs[escr - NETBURST_FIRST_ESCR] & ESCR_EVENT &&
           pmu->last_written != COUNTER0 + number;
}

static void load_counter(struct cpu *core, unsigned number, uint64_t value)
{
    struct netburst_counter *counter = &core->netburst.counters[number];

    counter->value = value;
    errata_run((struct occasion){.cpu = core, .number = number}, ON_LOAD);
    counter->value &= LOW_BITS(WIDTH);
    counter->period = BIT(WIDTH) - counter->value + 1;
}

static bool interrupts(const struct netburst_counter *counter)
{
    return counter->cccr & (CCCR_PMI_T0 | CCCR_PMI_T1);
}

static void write_msr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    struct cpu *core = thread_0(cpu);
    struct netburst_pmu *pmu = &core->netburst;

    if (msr - COUNTER0 < NETBURST_COUNTERS)
        load_counter(core, msr - COUNTER0, value);
    else if (msr - CCCR0 < NETBURST_COUNTERS)
        pmu->counters[msr - CCCR0].cccr = value;
    else
        pmu->escrs[msr - NETBURST_FIRST_ESCR] = value;
    pmu->last_written = msr;

    for (unsigned i = 0; i < NETBURST_COUNTERS; i++) {
        struct netburst_counter *counter = &pmu->counters[i];
        counter->armed = counter->armed && counter->cccr & CCCR_OVF;
        connect_input(core, i);
        advance(core, counter,
                counter_faults_stop(&counter->faults, core, &counter->input, true, interrupts(counter)));
    }
}

/* The active-thread field says when to count; the input says whose events. */
static bool is_running(const struct cpu *core, unsigned counter)
{
    const struct config *config = core->config;
    const struct netburst_counter *c = &core->netburst.counters[counter];

    if (!input_is_open(&c->input) || config->dead_counters & BIT(counter))
        return false;
    unsigned active = cpu_active_threads(core), mode = field(c->cccr, CCCR_ACTIVE_THREAD);
    if (config->injected[FAULT_STUCK_MODE])
        mode = config->fault[FAULT_STUCK_MODE];
    return mode == MODE_ANY ? active > 0 : mode == active;
}

static void count(struct cpu *cpu, const struct span *span)
{
    for (unsigned i = 0; !cpu->thread && i < NETBURST_COUNTERS; i++) {
        struct netburst_counter *counter = &cpu->netburst.counters[i];
        if (!is_running(cpu, i))
            continue;
        uint64_t increments = input_count(&counter->input, cpu, span);
        advance(cpu, counter, counter_faults_count(&counter->faults, cpu, &counter->input, true, increments));
    }
}

static uint64_t quiet_increments(const struct netburst_counter *counter)
{
    if (!interrupts(counter))
        return UINT64_MAX;
    return counter->armed || counter->cccr & CCCR_FORCE_OVF ? 0 : BIT(WIDTH) - counter->value;
}

static void limit(const struct cpu *cpu, const struct cpu *runner, struct activity *room)
{
    for (unsigned i = 0; !cpu->thread && i < NETBURST_COUNTERS; i++) {
        const struct netburst_counter *counter = &cpu->netburst.counters[i];
        if (is_running(cpu, i))
            input_limit(&counter->input, cpu, runner, counter_faults_room(cpu, quiet_increments(counter)),
                        room);
    }
}

static bool has_overflow(const struct cpu *cpu)
{
    const struct netburst_counter *counters = thread_0(cpu)->netburst.counters;

    for (unsigned i = 0; i < NETBURST_COUNTERS; i++)
        if (interrupts(&counters[i]) && counters[i].cccr & CCCR_OVF)
            return true;
    return false;
}

static bool any_input(const struct cpu *cpu, bool (*test)(const struct input *input))
{
    for (unsigned i = 0; i < NETBURST_COUNTERS; i++)
        if (test(&cpu->netburst.counters[i].input))
            return true;
    return false;
}

const struct pmu_ops netburst_ops = {
    .reset = reset,
    .claims = claims,
    .read = read_msr,
    .rdpmc = rdpmc,
    .accepts = accepts,
    .event_bits = event_bits,
    .write = write_msr,
    .count = count,
    .limit = limit,
    .has_overflow = has_overflow,
    .any_input = any_input,
};
