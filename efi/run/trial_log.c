/* A trial's record (docs/log.md). */
#include "run/log.h"
#include "run/trial.h"
#include "x86/registers.h"

void trial_print_point(const Trial *trial, Line *line)
{
    const Group *group = trial->group;
    for (size_t i = AXES; i--;) {
        uint64_t value = trial->point.at[i];
        const char *name = domain_name(&axes[i].domain, value);
        if (i == AXIS_SIBLING && !trial->core->threads[1])
            name = "none";
        if (group->lengths[i] == 1 && i != AXIS_SIBLING && !(i == AXIS_TURNS && !group->lists[i].length))
            continue;
        if (name)
            line_add(line, " %s=%s", axes[i].key, name);
        else
            line_add(line, " %s=%lu", axes[i].key, value);
    }
}

static void print_conditions(const Trial *trial, Line *line)
{
    if (trial->ran)
        line_add(line, " cpu=%u", trial->apic_id);
    for (unsigned i = 0; i < trial->shown_count; i++)
        line_add(line, i ? ",%x:%lx" : " regs=%x:%lx", trial->shown[i].msr, trial->shown[i].value);
    Range witness = trial->totals.witness;
    if (witness.any)
        line_add(line, " witness=%ld",
                 trial->point.at[AXIS_SIBLING] == SIBLING_HALT ? witness.most : witness.least);
}

static void print_result(const Trial *trial, Line *line)
{
    const Totals *totals = &trial->totals;
    const Outcome *usual = &totals->outcomes[tally_most_frequent(&totals->tries)];
    if (usual->known)
        line_add(line, " exp=%ld obs=%ld dev=%ld", usual->expected, usual->observed,
                 usual->observed - usual->expected);
    else
        line_add(line, " obs=%ld", usual->observed);
    if (trial->has_base)
        line_add(line, " base=%ld", trial->base);
    tally_print(&totals->tries, line, "tries");
}

static void print_sampling(const Trial *trial, Line *line)
{
    const Totals *totals = &trial->totals;
    const Group *group = trial->group;
    line_add(line, " seen=%lu", totals->seen);
    if (group->measure == MEASURE_OVERFLOW)
        line_add(line, " wrapped=%lu", totals->wrapped);
    tally_print(&totals->positions, line, "at");
    if (totals->late)
        line_add(line, " late=%lu", totals->late);
    range_print(totals->over, line, "over");
    if (trial->has_learnt)
        line_add(line, " learnt=%ld", trial->learnt);
    range_print(totals->gaps, line, "gaps");
    series_print(totals->armed, totals->series_length, line, "armed");
    series_print(totals->counted, totals->series_length, line, "counted");
    if (group->histogram && group->kernel->steps <= HISTOGRAM_ROOM)
        series_print((const int64_t *)totals->histogram, group->kernel->steps + 1, line, "hist");
}

static void print_reasons(const uint64_t *counts, Line *line, const char *key)
{
    static const char *const names[SPOILT_FAULT] = {
        [SPOILT_SMI] = "smi",           [SPOILT_GAP] = "gap",           [SPOILT_NMI] = "nmi",
        [SPOILT_SIBLING] = "sibling",   [SPOILT_READBACK] = "readback", [SPOILT_FULL] = "full",
        [SPOILT_UNLEARNT] = "unlearnt",
    };
    bool first = true;
    for (size_t i = 0; i < SPOILT_FAULT; i++) {
        if (!counts[i])
            continue;
        if (first)
            line_add(line, " %s", key);
        line_add(line, "%c%s*%lu", first ? '=' : ',', names[i], counts[i]);
        first = false;
    }
}

static void print_fault(const Trial *trial, Line *line)
{
    const Fault *fault = &trial->fault;
    const Kernel *kernel = trial->group->kernel;
    if (fault->rip - (uintptr_t)kernel >= kernel->size)
        kernel = trial->group->sibling_kernel;
    uint64_t offset = fault->rip - (uintptr_t)kernel;
    if (fault->by_msr)
        line_add(line, " fault=msr:0x%x", fault->msr);
    else if (fault->vector == VECTOR_ALARM)
        line_add(line, " fault=timeout");
    else if (offset < kernel->size)
        line_add(line, " fault=%u:kernel+0x%lx", fault->vector, offset);
    else
        line_add(line, " fault=%u:0x%lx", fault->vector, fault->rip);
}

void trial_log(const Trial *trial)
{
    Line *line = log_begin("trial");
    line_add(line, " g=%u n=%lu", trial->group_number, trial->number);
    trial_print_point(trial, line);
    print_conditions(trial, line);
    if (trial->totals.tries.rows)
        print_result(trial, line);
    print_reasons(trial->totals.redone, line, "redone");
    print_reasons(trial->totals.invalid, line, "invalid");
    if (trial->lost)
        line_add(line, " fault=reset");
    if (trial->fault.happened)
        print_fault(trial, line);
    if (trial->totals.tries.rows && trial->group->measure != MEASURE_COUNT)
        print_sampling(trial, line);
    log_commit();
}
