#include "model/core/counter_faults.h"

#include "model/core/erratum.h"
#include "model/core/masks.h"
#include "model/core/quirks.h"
#include "model/counters/intel.h"
#include "model/counters/pebs_enable.h"
#include "model/counters/slots.h"
#include "model/counters/unmodelled.h"
#include "model/records/arch_pebs.h"
#include "model/records/lbr.h"
#include "model/records/pebs_record.h"
#include "model/state/faults.h"

enum {
    PMC0 = 0xc1,
    PERFEVTSEL0 = 0x186,
    FIXED_CTR0 = 0x309,
    PERF_METRICS = 0x329,
    PERF_CAPABILITIES = 0x345,
    FIXED_CTR_CTRL = 0x38d,
    GLOBAL_STATUS = 0x38e,
    GLOBAL_CTRL = 0x38f,
    GLOBAL_OVF_CTRL = 0x390,
    GLOBAL_STATUS_SET = 0x391,
    GLOBAL_INUSE = 0x392,
    A_PMC0 = 0x4c1,
    PMC_GP0_CTR = 0x1900,
    PMC_FX0_CTR = 0x1980,
};

/* From version 6 each counter has four MSRs in a row, by Linux's MSR_IA32_PMC_V6_* in msr-index.h. */
enum { ALIAS_COUNT = 0, ALIAS_SELECT = 1, ALIAS_PEBS = 3, ALIAS_STEP = 4, ALIASES = 0x100 };

#define SELECT_EVENT      BITS(7, 0)
#define SELECT_UMASK      BITS(15, 8)
#define SELECT_USR        BIT(16)
#define SELECT_OS         BIT(17)
#define SELECT_EDGE       BIT(18)
#define SELECT_INT        BIT(20)
#define SELECT_ANY_THREAD BIT(21)
#define SELECT_ENABLE     BIT(22)
#define SELECT_INVERT     BIT(23)
#define SELECT_CMASK      BITS(31, 24)
#define SELECT_RESERVED   BITS(63, 32)
#define SELECT_IN_TX      BIT(32)
#define SELECT_ADAPTIVE   BIT(34)
#define SELECT_EQUAL      BIT(36)
#define SELECT_UMASK2     BITS(47, 40)
#define SELECT_CODE       (SELECT_EVENT | SELECT_UMASK | SELECT_UMASK2)
#define FIXED_ADAPTIVE    BIT(32)
#define FIXED2_CTRL       BITS(11, 8)

enum { FIXED_OS = 1, FIXED_USR = 2, FIXED_ANY_THREAD = 4, FIXED_PMI = 8, FIXED_CTRL_BITS = 4 };

#define CAPABILITY_PEBS_TRAP      BIT(6)
#define CAPABILITY_PEBS_REGISTERS BIT(7)
#define CAPABILITY_FORMAT_SHIFT   8
#define CAPABILITY_SMM_FREEZE     BIT(12)
#define CAPABILITY_FULL_WIDTH     BIT(13)
#define CAPABILITY_PEBS_BASELINE  BIT(14)
#define CAPABILITY_METRICS        BIT(15)
#define CAPABILITY_PEBS_TIMING    BIT(17)

#define GLOBAL_METRICS      BIT(48)
#define STATUS_UNCORE       BIT(61)
#define STATUS_COND_CHANGED BIT(63)
#define INUSE_PMI           BIT(63)
#define RDPMC_METRICS       (1U << 29)
#define RDPMC_FIXED         (1U << 30)

enum { NO_COUNTER = -1, FIXED_SLOTS = 3, SLOW_RELOAD_IN = 4 };

/*
 * Counter 3 counts issue slots, of which a tick has one. Counters 4 to 6 count the slots lost to speculation,
 * those lost in the front end, and those that retire.
 */
static const struct intel_event fixed_events[INTEL_MAX_FIXED] = {
    {.source.signals = BIT(SIGNAL_INSTRUCTIONS), .timing = PEBS_PRECISE_DISTRIBUTION},
    {.source.clock = CLOCK_CORE},
    {.source.clock = CLOCK_BUS},
    {.source.clock = CLOCK_CORE},
    {0},
    {0},
    {.source.signals = BIT(SIGNAL_INSTRUCTIONS)},
};

static const struct intel_event silence;

static uint64_t present_counters(const struct cpu *cpu)
{
    return LOW_BITS(cpu->intel.general) | (uint64_t)cpu->type->fixed << INTEL_FIRST_FIXED_BIT;
}

static bool has_fixed(const struct core_type *type, uint32_t number)
{
    return number < INTEL_MAX_FIXED && type->fixed & BIT(number);
}

void intel_reset(struct cpu *cpu)
{
    struct intel_pmu *pmu = &cpu->intel;

    pmu->general = cpu->sibling ? cpu->type->general : cpu->type->general_st;
    pmu->global_ctrl = LOW_BITS(pmu->general);
    pmu->total = 0;
    for (uint64_t left = present_counters(cpu); left; left &= left - 1)
        pmu->counters[pmu->total++].bit = __builtin_ctzll(left);
}

bool intel_claims(uint32_t msr)
{
    return msr - PMC0 < INTEL_MAX_GENERAL || msr - A_PMC0 < INTEL_MAX_GENERAL ||
           msr - PERFEVTSEL0 < INTEL_MAX_GENERAL || msr - FIXED_CTR0 < INTEL_MAX_FIXED ||
           msr == PERF_METRICS || msr == PERF_CAPABILITIES ||
           (msr >= FIXED_CTR_CTRL && msr <= GLOBAL_INUSE) || msr - PMC_GP0_CTR < ALIASES;
}

/* The older address of a register in version 6's range. Any other address is returned as it is. */
static uint32_t unalias(const struct cpu *cpu, uint32_t msr)
{
    uint32_t general = (msr - PMC_GP0_CTR) / ALIAS_STEP, fixed = (msr - PMC_FX0_CTR) / ALIAS_STEP;

    if (cpu->type->version < INTEL_ALIAS_VERSION)
        return msr;
    if (general < cpu->intel.general && msr % ALIAS_STEP == ALIAS_COUNT)
        return A_PMC0 + general;
    if (general < cpu->intel.general && msr % ALIAS_STEP == ALIAS_SELECT)
        return PERFEVTSEL0 + general;
    return has_fixed(cpu->type, fixed) && msr % ALIAS_STEP == ALIAS_COUNT ? FIXED_CTR0 + fixed : msr;
}

static int counter_at(const struct cpu *cpu, uint32_t msr)
{
    if (msr - PMC0 < cpu->intel.general)
        return (int)(msr - PMC0);
    if (msr - A_PMC0 < cpu->intel.general && cpu->type->has_full_width_writes)
        return (int)(msr - A_PMC0);
    if (has_fixed(cpu->type, msr - FIXED_CTR0))
        return (int)cpu->intel.general + __builtin_popcountll(cpu->type->fixed & LOW_BITS(msr - FIXED_CTR0));
    return NO_COUNTER;
}

/* The counter whose CFG_C this is. */
static int pebs_control_at(const struct cpu *cpu, uint32_t msr)
{
    if (!pebs_is_architectural(cpu->type) || msr - PMC_GP0_CTR >= ALIASES || msr % ALIAS_STEP != ALIAS_PEBS)
        return NO_COUNTER;
    return counter_at(cpu, unalias(cpu, msr - ALIAS_PEBS));
}

static const struct intel_event *event_of(const struct cpu *cpu, unsigned counter, uint64_t select)
{
    unsigned umask = field(select, SELECT_UMASK2) << 8 | field(select, SELECT_UMASK);

    for (const struct intel_event *e = cpu->type->events; e->counters; e++)
        if (e->code == field(select, SELECT_EVENT) && e->umask == umask && e->counters & BIT(counter))
            return e;
    return &silence;
}

/* A fixed counter's four control bits, in the form of a select. */
static uint64_t fixed_select(const struct cpu *cpu, unsigned fixed)
{
    uint64_t control = cpu->intel.fixed_ctrl >> FIXED_CTRL_BITS * fixed;
    return SELECT_ENABLE | (control & FIXED_OS ? SELECT_OS : 0) | (control & FIXED_USR ? SELECT_USR : 0) |
           (control & FIXED_ANY_THREAD ? SELECT_ANY_THREAD : 0) | (control & FIXED_PMI ? SELECT_INT : 0) |
           (control & FIXED_ADAPTIVE ? SELECT_ADAPTIVE : 0);
}

static uint64_t select_of(const struct cpu *cpu, const struct intel_counter *counter)
{
    return counter->bit < INTEL_FIRST_FIXED_BIT ? counter->select
                                                : fixed_select(cpu, counter->bit - INTEL_FIRST_FIXED_BIT);
}

/* A general counter is in use once it has an event, and a fixed one once it has a ring. */
static uint64_t in_use(const struct cpu *cpu)
{
    uint64_t used = cpu->pebs_enable ? INUSE_PMI : 0;

    for (const struct intel_counter *c = cpu->intel.counters; c < cpu->intel.counters + cpu->intel.total;
         c++) {
        uint64_t select = select_of(cpu, c);
        if (select & (c->bit < INTEL_FIRST_FIXED_BIT ? SELECT_EVENT : SELECT_OS | SELECT_USR))
            used |= BIT(c->bit);
        if (select & SELECT_INT)
            used |= INUSE_PMI;
    }
    return used;
}

static uint64_t capabilities(const struct cpu *cpu)
{
    const struct core_type *type = cpu->type;

    return type->lbr_format | (has_fixed(type, FIXED_SLOTS) ? CAPABILITY_METRICS : 0) | CAPABILITY_PEBS_TRAP |
           CAPABILITY_PEBS_REGISTERS | type->pebs_format << CAPABILITY_FORMAT_SHIFT |
           (type->has_smm_freeze ? CAPABILITY_SMM_FREEZE : 0) |
           (type->has_full_width_writes ? CAPABILITY_FULL_WIDTH : 0) |
           (pebs_has_baseline(cpu) ? CAPABILITY_PEBS_BASELINE : 0) |
           (type->has_retire_latency ? CAPABILITY_PEBS_TIMING : 0);
}

static uint64_t metrics(const struct cpu *cpu)
{
    return slots_metrics(cpu, cpu->intel.counters[counter_at(cpu, FIXED_CTR0 + FIXED_SLOTS)].value);
}

static bool has_status_set(const struct cpu *cpu)
{
    return cpu->type->version >= INTEL_STATUS_SET_VERSION;
}

bool intel_read(const struct cpu *cpu, uint32_t address, uint64_t *value)
{
    uint32_t msr = unalias(cpu, address);
    const struct intel_pmu *pmu = &cpu->intel;
    int counter = counter_at(cpu, msr);

    if (counter != NO_COUNTER)
        *value = pmu->counters[counter].value;
    else if (msr - PERFEVTSEL0 < pmu->general)
        *value = pmu->counters[msr - PERFEVTSEL0].select;
    else if (pebs_control_at(cpu, msr) != NO_COUNTER)
        *value = pmu->counters[pebs_control_at(cpu, msr)].pebs_control;
    else if (msr == FIXED_CTR_CTRL)
        *value = pmu->fixed_ctrl;
    else if (msr == GLOBAL_STATUS)
        *value = pmu->status;
    else if (msr == GLOBAL_CTRL)
        *value = pmu->global_ctrl;
    else if (msr == GLOBAL_OVF_CTRL || (msr == GLOBAL_STATUS_SET && has_status_set(cpu)))
        *value = 0;
    else if (msr == GLOBAL_INUSE && has_status_set(cpu))
        *value = in_use(cpu);
    else if (msr == PERF_METRICS && has_fixed(cpu->type, FIXED_SLOTS))
        *value = metrics(cpu);
    else if (msr == PERF_CAPABILITIES && !cpu->config->injected[FAULT_NO_PDCM])
        *value = capabilities(cpu);
    else
        return false;
    return true;
}

bool intel_rdpmc(const struct cpu *cpu, uint32_t index, uint64_t *value)
{
    if (index == RDPMC_METRICS)
        return intel_read(cpu, PERF_METRICS, value);
    if (index < cpu->intel.general)
        return intel_read(cpu, PMC0 + index, value);
    return has_fixed(cpu->type, index - RDPMC_FIXED) &&
           intel_read(cpu, FIXED_CTR0 + index - RDPMC_FIXED, value);
}

static bool has_any_thread(const struct core_type *type)
{
    return type->version >= INTEL_ANY_THREAD_VERSION && type->version < INTEL_BITMAP_VERSION;
}

static uint64_t fixed_ctrl_bits(const struct core_type *type)
{
    uint64_t each = FIXED_OS | FIXED_USR | FIXED_PMI, bits = 0;

    each |= (has_any_thread(type) ? FIXED_ANY_THREAD : 0) | (pebs_is_adaptive(type) ? FIXED_ADAPTIVE : 0);
    for (unsigned i = 0; i < INTEL_MAX_FIXED; i++)
        bits |= has_fixed(type, i) ? each << FIXED_CTRL_BITS * i : 0;
    return bits;
}

static uint64_t select_bits(const struct core_type *type)
{
    return (~SELECT_RESERVED & ~(has_any_thread(type) ? 0 : SELECT_ANY_THREAD)) |
           (pebs_is_adaptive(type) ? SELECT_ADAPTIVE : 0) | (type->has_equal ? SELECT_EQUAL : 0) |
           (type->has_umask2 ? SELECT_UMASK2 : 0);
}

bool intel_accepts(const struct cpu *cpu, uint32_t address, uint64_t value)
{
    uint32_t msr = unalias(cpu, address);
    unsigned general = cpu->intel.general;
    /* The top-down metrics come with the slots' counter. */
    uint64_t present = present_counters(cpu) | (has_fixed(cpu->type, FIXED_SLOTS) ? GLOBAL_METRICS : 0);
    uint64_t flags = present | INTEL_STATUS_PEBS_BUFFER | cpu->type->other_status |
                     (cpu->type->version >= INTEL_ANY_THREAD_VERSION ? STATUS_UNCORE : 0) |
                     (pebs_is_architectural(cpu->type) ? STATUS_PEBS_THRESHOLD : 0) |
                     (has_status_set(cpu) ? STATUS_LBR_FROZEN | INTEL_STATUS_FROZEN : 0);

    if (counter_at(cpu, msr) != NO_COUNTER)
        return msr - PMC0 < general || !(value >> cpu->type->width);
    if (msr - PERFEVTSEL0 < general)
        return masks_allow(cpu, msr, value, select_bits(cpu->type)) &&
               (!(value & SELECT_ENABLE) || event_of(cpu, msr - PERFEVTSEL0, value) != &silence ||
                unmodelled_is_allowed(cpu, msr - PERFEVTSEL0, value & SELECT_CODE));
    if (pebs_control_at(cpu, msr) != NO_COUNTER)
        return arch_pebs_accepts(cpu, msr, value);
    if (msr == PERF_METRICS)
        return has_fixed(cpu->type, FIXED_SLOTS);
    if (msr == FIXED_CTR_CTRL)
        return !(value & ~fixed_ctrl_bits(cpu->type));
    if (msr == GLOBAL_CTRL)
        return masks_allow(cpu, msr, value, present);
    if (msr == GLOBAL_OVF_CTRL)
        return masks_allow(cpu, msr, value, flags | STATUS_COND_CHANGED);
    return msr == GLOBAL_STATUS_SET && has_status_set(cpu) && !(value & ~flags);
}

uint64_t intel_event_bits(const struct cpu *cpu, uint32_t msr)
{
    return unalias(cpu, msr) - PERFEVTSEL0 < cpu->intel.general ? SELECT_CODE : 0;
}

void intel_load_counter(const struct cpu *cpu, struct intel_counter *counter, uint64_t value)
{
    counter->value = value & LOW_BITS(cpu->type->width);
    counter->period = BIT(cpu->type->width) - counter->value;
    counter->armed = counter->is_late = false;
}

static void store_count(struct cpu *cpu, struct intel_counter *counter, uint64_t value)
{
    if (counter->bit == INTEL_SLOTS_BIT)
        __builtin_memset(cpu->intel.shares, 0, sizeof cpu->intel.shares);
    counter->relapses = counter->bit == INTEL_REFERENCE_BIT && counter->has_interrupted &&
                        cpu->type->has_slow_reload && cpu->intel.reloads++ % SLOW_RELOAD_IN == 0;
    counter->has_interrupted = false;
    intel_load_counter(cpu, counter, value);
    counter_faults_load(&counter->faults, cpu, &counter->input, value >> cpu->type->width);
    errata_run((struct occasion){.cpu = cpu, .counter = counter}, ON_LOAD);
}

static void store_select(struct cpu *cpu, struct intel_counter *counter, uint64_t value)
{
    bool new_event = (counter->select ^ value) & SELECT_CODE;

    counter->select = value;
    if (new_event)
        errata_run((struct occasion){.cpu = cpu, .counter = counter}, ON_SELECT);
}

void intel_store(struct cpu *cpu, uint32_t address, uint64_t value)
{
    uint32_t msr = unalias(cpu, address);
    struct intel_pmu *pmu = &cpu->intel;
    int counter = counter_at(cpu, msr);

    /* The legacy address ignores EDX and extends the sign of EAX. */
    if (msr - PMC0 < pmu->general)
        value = (uint64_t)(int64_t)(int32_t)value;
    if (counter != NO_COUNTER)
        store_count(cpu, &pmu->counters[counter], value);
    else if (msr - PERFEVTSEL0 < pmu->general)
        store_select(cpu, &pmu->counters[msr - PERFEVTSEL0], value);
    else if (pebs_control_at(cpu, msr) != NO_COUNTER)
        pebs_set_control(cpu, &pmu->counters[pebs_control_at(cpu, msr)], value);
    else if (msr == FIXED_CTR_CTRL)
        pmu->fixed_ctrl =
            value | (cpu->config->injected[FAULT_STUCK_FIXED] ? pmu->fixed_ctrl & FIXED2_CTRL : 0);
    else if (msr == GLOBAL_CTRL)
        pmu->global_ctrl = value;
    else if (msr == GLOBAL_OVF_CTRL)
        pmu->status &= ~value | pmu->stuck;
    else if (msr == GLOBAL_STATUS_SET)
        pmu->status |= value;
}

static bool is_frozen(const struct cpu *cpu, const struct intel_counter *counter)
{
    return cpu->intel.status & INTEL_STATUS_FROZEN && !errata_apply(cpu, counter, IGNORES_FREEZE);
}

/* NULL if the event has none. */
static const struct pebs_rule *pebs_rule_of(const struct core_type *type, const struct intel_event *event)
{
    for (const struct pebs_rule *rule = type->pebs_rules; rule && rule->counters; rule++)
        if (rule->code == event->code && rule->umask == event->umask)
            return rule;
    return NULL;
}

void intel_connect(struct cpu *cpu, struct intel_counter *counter)
{
    bool is_fixed = counter->bit >= INTEL_FIRST_FIXED_BIT;
    unsigned number = counter->bit % INTEL_FIRST_FIXED_BIT;
    uint64_t select = select_of(cpu, counter);
    struct input *input = &counter->input;

    if (!(select & SELECT_INT))
        counter->has_interrupted = counter->relapses = false;
    if (!(select & SELECT_ENABLE) || !(cpu->intel.global_ctrl & BIT(counter->bit)) ||
        is_frozen(cpu, counter)) {
        input->rings[0] = input->rings[1] = 0;
        input->level = false;
        return;
    }
    select = quirks_obeyed(cpu, select);
    unsigned cmask = field(select, SELECT_CMASK);
    if (!cmask && select & SELECT_INVERT && cpu->config->injected[FAULT_BARE_INVERT])
        cmask = 1;
    uint8_t rings = (select & SELECT_OS ? RING_OS : 0) | (select & SELECT_USR ? RING_USER : 0);
    bool any_thread = select & SELECT_ANY_THREAD && !cpu->config->injected[FAULT_NO_ANY_THREAD];
    counter->event = is_fixed ? &fixed_events[number] : event_of(cpu, number, select);
    counter->pebs_rule = pebs_rule_of(cpu->type, counter->event);
    /* QEMU runs no transaction. */
    input->source = select & SELECT_IN_TX ? silence.source : counter->event->source;
    input->rings[cpu->thread] = rings;
    input->rings[!cpu->thread] = any_thread ? rings : 0;
    input->edge = select & SELECT_EDGE;
    input->threshold = cmask ? cmask : input->edge;
    input->equal = cmask && select & SELECT_EQUAL;
    input->invert = cmask && select & SELECT_INVERT;
    unmodelled_connect(cpu, input);
    counter->interrupts = select & SELECT_INT;
    counter->any_thread = any_thread;
    counter->adaptive = select & SELECT_ADAPTIVE;
    errata_run((struct occasion){.cpu = cpu, .counter = counter}, ON_CONNECT);
}
