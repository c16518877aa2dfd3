/* A trial's record (docs/formats.md). */
#include "runner/log/describe_machine.h"
#include "runner/log/log.h"
#include "runner/measure/measure.h"

/* For what follows the transcripts in a record. */
#define SPARE_ROOM 100

void trial_print_point(const Trial *trial, Line *line)
{
    const Group *group = trial->group;
    for (size_t i = AXES; i--;) {
        uint64_t value = trial->point.at[i];
        const char *name = domain_name(&axes[i].domain, value);
        /* The group's record has what is the same in all its trials. */
        bool is_shortened = i == AXIS_TURNS && value != group_point(group, 0).at[i];
        if (i == AXIS_SIBLING ? trial->core->traits.no_smt : group->lengths[i] == 1 && !is_shortened)
            continue;
        if (name)
            line_add(line, " %s=%s", axes[i].key, name);
        else
            line_add(line, " %s=%lu", axes[i].key, value);
    }
}

static void print_conditions(const Trial *trial, Line *line)
{
    const Setting *setting = &trial->setting;
    if (setting->known)
        line_add(line, " cpu=%u", setting->apic_id);
    for (unsigned i = 0; i < setting->register_count; i++)
        line_add(line, i ? ",%x:%lx" : " regs=%x:%lx", setting->registers[i].msr,
                 setting->registers[i].value);
    for (unsigned i = 0; i < setting->given_count; i++) {
        line_add(line, i ? "," : " given=");
        describe_counter(line, setting->given[i]);
    }
    Range witness = trial->totals.witness;
    if (witness.any)
        line_add(line, " witness=%ld",
                 trial->point.at[AXIS_SIBLING] == SIBLING_HALT ? witness.most : witness.least);
}

/* What watched for SMIs, where the core has no SMI count. */
static void print_smi_watch(const Trial *trial, Line *line)
{
    if (trial->only_timed && trial->core->smi_event)
        line_add(line, " smi=gaps");
    if (trial_blind_spot(trial))
        line_add(line, " blind=%lu", trial_blind_spot(trial));
}

static void print_result(const Trial *trial, Line *line)
{
    const Totals *totals = &trial->totals;
    const Outcome *usual = &totals->outcomes[tally_most_frequent(&totals->tries)];
    if (usual->known)
        line_add(line, " exp=%ld obs=%ld dev=%ld", usual->expected, usual->observed,
                 usual->observed - usual->expected);
    else if (!trial->group->script.length)
        line_add(line, " obs=%ld", usual->observed);
    tally_print(&totals->tries, line, "tries");
}

void trial_print_reasons(const uint64_t *counts, Line *line, const char *key)
{
    static const char *const names[INVALID_FAULT] = {
        [INVALID_SMI] = "smi",
        [INVALID_GAP] = "gap",
        [INVALID_NMI] = "nmi",
        [INVALID_SIBLING] = "sibling",
        [INVALID_READBACK] = "readback",
        [INVALID_FULL] = "full",
        [INVALID_NO_SPACING] = "unlearnt",
        [INVALID_INTERRUPT] = "interrupt",
        [INVALID_PREEMPTED] = "preempted",
        [INVALID_MIGRATED] = "migrated",
        [INVALID_PAGE_FAULT] = "page-fault",
        [INVALID_MULTIPLEXED] = "multiplexed",
        [INVALID_THROTTLED] = "throttled",
    };
    bool first = true;
    for (size_t i = 0; i < INVALID_FAULT; i++) {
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

/* They are long, so only a group's first trial that may be wrong has them. */
static void print_writes(const Trial *trial, Line *line)
{
    bool is_suspect = trial->group->transcript;
    for (unsigned row = 0; row < trial->totals.tries.rows; row++)
        is_suspect |= trial->totals.outcomes[row].deviates || trial->totals.outcomes[row].is_odd;
    size_t room =
        transcript_room(&trial->own_accesses) + transcript_room(&trial->other_accesses) + SPARE_ROOM;
    if (!is_suspect || *trial->has_writes || line->length + room > LINE_LIMIT)
        return;
    *trial->has_writes = true;
    transcript_print(&trial->own_accesses, line, "writes");
    transcript_print(&trial->other_accesses, line, "sibling_writes");
}

Line *trial_begin_record(const Trial *trial)
{
    Line *line = log_begin("trial");
    line_add(line, " g=%u n=%lu", trial->group_number, trial->number);
    return line;
}

static void print_parts(const Trial *trial, Line *line, bool with_redone)
{
    trial_print_point(trial, line);
    print_conditions(trial, line);
    if (trial->totals.tries.rows)
        print_result(trial, line);
    print_smi_watch(trial, line);
    if (with_redone)
        trial_print_reasons(trial->totals.redone, line, "redone");
    trial_print_reasons(trial->totals.invalid, line, "invalid");
    if (trial->fault.happened)
        print_fault(trial, line);
    if (trial->totals.tries.rows && measure_of(trial->group)->print)
        measure_of(trial->group)->print(trial, line);
    print_writes(trial, line);
}

void trial_print(const Trial *trial, Line *line)
{
    print_parts(trial, line, false);
}

void trial_log(const Trial *trial)
{
    print_parts(trial, trial_begin_record(trial), true);
    log_commit();
}

void trial_log_lost(const Trial *trial)
{
    Line *line = trial_begin_record(trial);
    trial_print_point(trial, line);
    line_add(line, " fault=reset");
    log_commit();
}
