#include "runner/run/run.h"

#include "runner/cpu/tsc.h"
#include "runner/lib/crc32.h"
#include "runner/log/describe_machine.h"
#include "runner/log/link.h"
#include "runner/log/log.h"
#include "runner/machine.h"
#include "runner/run/checks.h"

IN_ASSEMBLY extern const uint8_t builtin_kernels[], builtin_kernels_end[];
IN_ASSEMBLY extern const char builtin_plan[], builtin_plan_end[];

const char build_id[] = BUILD_ID;

static Plan plan;
static Mistake mistake;
static unsigned mistake_line;
static Score score;

Text run_builtin_plan(void)
{
    return (Text){builtin_plan, (uintptr_t)builtin_plan_end - (uintptr_t)builtin_plan};
}

/* The kernels are a copy of the built-in ones, which the plan's own follow. */
const Plan *run_open(Text text)
{
    size_t size = (uintptr_t)builtin_kernels_end - (uintptr_t)builtin_kernels;
    Library kernels = {machine_allocate(size + MAX_KERNELS_SIZE + SNIPPET_ROOM), size,
                       size + MAX_KERNELS_SIZE, size};
    Library updates = {.bytes = machine_allocate(text.length / 2 + 1), .capacity = text.length / 2};
    plan.text = text;
    mistake_line = 1;
    if (!text.start || !kernels.bytes || !updates.bytes) {
        mistake = (Mistake){"the plan cannot be", text_of(text.start ? "held in memory" : "read")};
        return &plan;
    }
    __builtin_memcpy(kernels.bytes, builtin_kernels, size);
    mistake = plan_open(&plan, text, kernels, updates, &mistake_line);
    return &plan;
}

void run_listen(uint64_t seconds, Attempt *attempt)
{
    Text text = plan.text;
    if (seconds)
        link_listen(seconds, build_id, &text, attempt);
    if (text.start != plan.text.start)
        run_open(text);
}

uint32_t run_new_boot_id(void)
{
    return (rdtsc() >> 4) & LOW_BITS(24);
}

static void add_word(Line *line, const char *key, const char *word)
{
    if (word && word[0]) {
        line_add(line, " %s=", key);
        line_add_printable(line, text_of(word));
    }
}

static void log_mistake(void)
{
    static Line why;
    line_add(&why, "%s %.*s", mistake.text, (int)MIN(mistake.where.length, 80U), mistake.where.start);
    screen_say("Line %u of the plan: %s", mistake_line, why.text);
    Line *line = log_begin("error");
    line_add(line, " line=%u", mistake_line);
    line_add_quoted(line, "text", why.text);
    log_commit();
}

bool run_begin(uint32_t boot, const Attempt *attempt, const char *runner)
{
    log_start(boot);
    Line *line = log_begin("begin");
    line_add(line, " format=1 build=%s plan=%08x id=", build_id, crc32_of(plan.text));
    line_add_printable(line, plan.id);
    add_word(line, "run", attempt->run);
    add_word(line, "resumes", attempt->resumes);
    add_word(line, "runner", runner);
    if (plan.judge.length) {
        line_add(line, " ");
        line_add_printable(line, plan.judge);
    }
    log_commit();
    if (plan.text.start == builtin_plan)
        log_say("note", "there is no plan file: running the built-in plan");
    if (mistake.text)
        log_mistake();
    return !mistake.text;
}

const char *run_cores(Machine *machine)
{
    const char *status = "no-pmu";
    uint64_t missing;
    choice_number_cores(machine);
    describe_processors(machine);
    machine_flush_log();
    if (!choice_is_possible(&plan, machine, &missing)) {
        log_say("error", "there is no core %lu: the last here is core %u", missing,
                machine->cores[machine->core_count - 1].number);
        return "error";
    }
    for (Core *core = machine->cores; core < machine->cores + machine->core_count; core++)
        plan_name_cpu(&plan, &core->pmu.identity, &core->traits);
    for (Core *core = machine->cores; core < machine->cores + machine->core_count; core++) {
        Duties duties = choice_duties(&plan, machine, core);
        if (!duties.own && !duties.every_cpu)
            continue;
        describe_core(core);
        if (core->no_pmu)
            continue;
        checks_run(&plan, machine, core, duties, &score);
        status = "complete";
    }
    return status;
}

void run_end(const char *status)
{
    line_add(log_begin("end"), " status=%s records=%lu trials=%lu deviating=%lu invalid=%lu", status,
             log_count(), score.trials, score.deviating, score.invalid);
    log_commit();
    machine_flush_log();
    screen_say("Finished (%s): %lu trials, %lu deviating, %lu invalid.", status, score.trials,
               score.deviating, score.invalid);
    checks_show_deviations();
}
