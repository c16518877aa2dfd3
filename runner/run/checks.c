#include "runner/run/checks.h"

#include "runner/cpu/tsc.h"
#include "runner/log/echo.h"
#include "runner/log/log.h"
#include "runner/machine.h"
#include "runner/measure/chase.h"
#include "runner/measure/measure_script.h"
#include "runner/measure/trial.h"
#include "runner/run/every_cpu.h"
#include "runner/run/scans.h"
#include "runner/run/spare.h"

typedef struct {
    Group group;
    unsigned number;
    uint64_t trials, done, next_point;
    uint64_t known_point; /* one that was possible when the trials were counted */
    bool has_writes;
} Sweep;

typedef struct {
    Text id;
    const Machine *machine; /* NULL unless it runs on every processor */
    Sweep sweeps[MAX_GROUPS];
    unsigned sweep_count;
    uint64_t trials, soak;
} Check;

static char deviations[10][120];
static unsigned deviation_count;

/* Counts the sweep's trials. Returns how many more the machine objects to, and one of its objections. */
static uint64_t count_trials(Sweep *sweep, const Core *core, const char **objection)
{
    uint64_t left_out = 0;
    for (uint64_t i = 0; i < sweep->group.points; i++) {
        Point point = group_point(&sweep->group, i);
        const char *own = NULL;
        if (window_is_possible(core, &sweep->group, &point, &own)) {
            sweep->trials += sweep->group.passes;
            sweep->known_point = i;
        } else if (own) {
            left_out += sweep->group.passes;
            *objection = own;
        }
    }
    return left_out;
}

/* Also says what its trials' records leave out: the kernel's own turns, and that there is no sibling. */
static void echo_group(Line *record, const PlanLine *line, const Sweep *sweep, const Core *core)
{
    const Group *group = &sweep->group;
    bool is_alone = sweep->trials && core->traits.no_smt;
    static Line left_out;
    line_clear(&left_out);
    line_add(&left_out, "cpus,spare,script,when%s%s", group->script.length ? ",counts" : "",
             is_alone ? ",sibling" : "");
    echo_fields(record, line, left_out.text);
    if (is_alone)
        line_add(record, " sibling=none");
    if (sweep->trials && !group->lists[AXIS_TURNS].length)
        line_add(record, " turns=%lu", group_point(group, 0).at[AXIS_TURNS]);
}

static void add_group(Check *check, const Plan *plan, const Core *core, PlanLine line)
{
    static unsigned numbered;
    Sweep *sweep = &check->sweeps[check->sweep_count];
    Text skip = plan_unmet_need(&line, &core->traits);
    const char *objection = NULL;
    *sweep = (Sweep){.number = ++numbered};
    group_parse(&sweep->group, line.fields, plan->kernels);
    line.fields = spare_move(core, &sweep->group, line.fields, check->sweep_count);
    line.fields = machine_adapt_group(core, &sweep->group, line.fields, check->sweep_count);
    if (!skip.length && !(chase_prepare(sweep->group.kernel) && chase_prepare(sweep->group.sibling_kernel)))
        skip = text_of("memory");
    if (!skip.length && spare_steps_intrude(core, &sweep->group))
        skip = text_of("busy");
    const char *obstacle = skip.length ? NULL : script_obstacle(core, &sweep->group);
    if (obstacle)
        skip = text_of(obstacle);
    uint64_t left_out = skip.length ? 0 : count_trials(sweep, core, &objection);
    if (!skip.length && !sweep->trials && !left_out && spare_is_lacking(core, &sweep->group))
        skip = text_of("busy");

    Line *record = log_begin("group");
    line_add(record, " g=%u", sweep->number);
    echo_group(record, &line, sweep, core);
    line_add(record, " trials=%lu", sweep->trials);
    if (left_out && sweep->trials)
        line_add(record, " left_out=%s*%lu", objection, left_out);
    echo_end(record, &line, left_out && !sweep->trials ? text_of(objection) : skip);
    check->trials += sweep->trials;
    check->sweep_count += sweep->trials > 0;
}

/* Triggers and controls take turns, so that whatever comes and goes with time meets both alike. */
static Sweep *furthest_behind(Check *check)
{
    Sweep *behind = check->sweeps;
    for (Sweep *sweep = behind + 1; sweep < check->sweeps + check->sweep_count; sweep++)
        if (sweep->done * behind->trials < behind->done * sweep->trials)
            behind = sweep;
    return behind;
}

/* Under Linux, what was possible may be so no longer. Its tries then say why. */
static Point next_point(Sweep *sweep, const Core *core)
{
    for (uint64_t left = sweep->group.points; left; left--) {
        const char *unused;
        Point point = group_point(&sweep->group, sweep->next_point++);
        if (window_is_possible(core, &sweep->group, &point, &unused))
            return point;
    }
    return group_point(&sweep->group, sweep->known_point);
}

static void remember_deviation(const Check *check, const Trial *trial, const Verdict *verdict)
{
    static Line line;
    line_clear(&line);
    line_add(&line, "  %.*s cpu=%u", TEXT_ARGS(check->id), verdict->apic_id);
    trial_print_point(trial, &line);
    line_add(&line, ": expected %ld, observed %ld", verdict->example.expected, verdict->example.observed);
    __builtin_memcpy(deviations[deviation_count++], line.text, MIN(line.length, sizeof deviations[0] - 1));
}

static Verdict run_trial(const Check *check, Trial *trial, uint64_t until)
{
    if (!machine_begin_trial(trial->number)) {
        trial_log_lost(trial);
        return (Verdict){0};
    }
    return check->machine ? every_cpu_run(check->machine, trial, until)
                          : trial_run_tries(trial, until, trial_log);
}

/* Runs the sweeps that the check holds, and makes room for more. */
static void run_trials(Check *check, const Core *core, uint64_t soak, Score *score)
{
    static Trial trial;
    uint64_t start = machine_wall_us(), before = score->trials;
    unsigned examples = 0;
    while (score->trials < check->trials) {
        Sweep *sweep = furthest_behind(check);
        trial = (Trial){.core = core,
                        .group = &sweep->group,
                        .group_number = sweep->number,
                        .number = trial_next_number(),
                        .repeats = sweep->group.repeats,
                        .has_writes = &sweep->has_writes};
        trial.point = next_point(sweep, core);
        sweep->done++;
        score->trials++;

        uint64_t share = soak / (check->trials - before) * (score->trials - before);
        Verdict verdict = run_trial(check, &trial, soak ? start + share : 0);
        score->invalid += !verdict.valid;
        score->deviating += verdict.deviates;
        if (verdict.deviates && examples++ < 2 && deviation_count < LENGTH(deviations))
            remember_deviation(check, &trial, &verdict);
        screen_progress(check->id, score->trials, check->trials);
    }
    check->sweep_count = 0;
}

static bool next_group(PlanReader *reader, const Core *core, PlanLine *line)
{
    while (plan_next_line(reader, line) && !text_is(line->word, "check"))
        if (text_is(line->word, "group") && plan_is_for(line, &core->traits))
            return true;
    return false;
}

/* Each set of groups gets its share of the soak. */
static void run_groups(Check *check, const Plan *plan, const Core *core, PlanReader reader, Score *score)
{
    PlanLine line;
    uint64_t left = 0, taken = 0;
    for (PlanReader ahead = reader; next_group(&ahead, core, &line);)
        left++;
    for (uint64_t groups = left; left && next_group(&reader, core, &line);) {
        add_group(check, plan, core, line);
        taken++;
        if (!--left || check->sweep_count == MAX_GROUPS) {
            run_trials(check, core, check->soak / groups * taken, score);
            taken = 0;
        }
    }
}

/* `reader` stands after the check's line. */
static void run_check(const Plan *plan, const Machine *machine, const Core *core, const PlanLine *head,
                      PlanReader reader, Score *total)
{
    static Check check;
    check.machine = machine;
    Text skip = plan_is_for(head, &core->traits) ? plan_unmet_need(head, &core->traits) : text_of("cpu");
    check.id = plan_field(head->fields, "id");
    check.trials = check.sweep_count = 0;
    text_number(plan_field(head->fields, "soak"), &check.soak);
    check.soak *= SECOND;
    Line *record = log_begin("check");
    echo_fields(record, head, "cpus");
    echo_end(record, head, skip);
    uint64_t first_record = log_count();

    Score score = {0};
    if (!skip.length) {
        run_groups(&check, plan, core, reader, &score);
        score.trials += scans_run(plan, core, check.id, reader);
    }

    record = log_begin("done");
    line_add(record, " id=");
    line_add_printable(record, check.id);
    line_add(record, " records=%lu", log_count() - first_record);
    log_commit();
    if (score.trials)
        screen_say("%.*s: %lu trials, %lu deviating, %lu invalid", TEXT_ARGS(check.id), score.trials,
                   score.deviating, score.invalid);
    total->trials += score.trials;
    total->deviating += score.deviating;
    total->invalid += score.invalid;
}

void checks_run(const Plan *plan, const Machine *machine, const Core *core, Duties duties, Score *score)
{
    PlanReader reader = plan_reader(plan->text);
    for (PlanLine line; plan_next_line(&reader, &line);) {
        if (!text_is(line.word, "check"))
            continue;
        bool on_all = text_is(plan_field(line.fields, "on"), "all");
        if (on_all ? duties.every_cpu : duties.own)
            run_check(plan, on_all ? machine : NULL, core, &line, reader, score);
    }
}

void checks_show_deviations(void)
{
    for (unsigned i = 0; i < deviation_count; i++)
        machine_print(deviations[i]);
}
