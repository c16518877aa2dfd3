/* One run, from the plan to the power switch. */
#include "lib/crc32.h"
#include "run/checks.h"
#include "run/describe.h"
#include "run/link.h"
#include "run/log.h"
#include "run/marker.h"
#include "run/scene.h"
#include "run/update.h"
#include "x86/clock.h"
#include "x86/instructions.h"
#include "x86/uart.h"

#define DRAINING_TIME (10 * MILLISECOND)

IN_ASSEMBLY extern const uint8_t builtin_kernels[], builtin_kernels_end[];
IN_ASSEMBLY extern const char builtin_plan[], builtin_plan_end[];

static Plan plan;
static Mistake mistake;
static unsigned mistake_line;
static Attempt attempt;
static Machine machine;
static Score score;

/* The kernels are a copy of the built-in ones, with room for the plan's. Only pmuvet's page tables run it. */
static void open_plan(Text text)
{
    size_t size = (uintptr_t)builtin_kernels_end - (uintptr_t)builtin_kernels;
    Library kernels = {platform_allocate(size + PLAN_KERNEL_ROOM), size, size + PLAN_KERNEL_ROOM, size};
    Library updates = {.bytes = platform_allocate(text.length / 2 + 1), .room = text.length / 2};
    plan.text = text;
    mistake_line = 1;
    if (!text.start || !kernels.bytes || !updates.bytes) {
        mistake = (Mistake){"the plan cannot be", text_of(text.start ? "held in memory" : "read")};
        return;
    }
    __builtin_memcpy(kernels.bytes, builtin_kernels, size);
    mistake = plan_open(&plan, text, kernels, updates, &mistake_line);
}

static void log_beginning(void)
{
    Line *line = log_begin("begin");
    line_add(line, " format=1 build=%s plan=%08x id=", BUILD_ID, crc32_of(plan.text));
    line_add_printable(line, plan.id);
    if (attempt.run[0]) {
        line_add(line, " run=");
        line_add_printable(line, text_of(attempt.run));
    }
    if (attempt.resumes[0]) {
        line_add(line, " resumes=");
        line_add_printable(line, text_of(attempt.resumes));
    }
    log_commit();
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

static const char *run_cores(void)
{
    const char *status = "no-pmu";
    for (Core *core = machine.cores; core < machine.cores + machine.core_count; core++) {
        plan_name_cpu(&plan, &core->threads[0]->identity, &core->traits);
        describe_core(core);
        if (core->no_pmu)
            continue;
        if (!checks_run(&plan, core, &score))
            return "error";
        status = "complete";
    }
    return status;
}

/* Returns the status for the `end` record. */
static const char *run(const Platform *platform, const char *uart, uint32_t boot)
{
    bool resumable = marker_start(&attempt, BUILD_ID, crc32_of(plan.text), boot);
    log_beginning();
    if (plan.text.start == builtin_plan)
        log_say("note", "there is no plan file: running the built-in plan");
    if (mistake.text) {
        log_mistake();
        return "error";
    }
    const char *failure = !resumable       ? "too many trials have hung or reset the machine"
                          : !scene_start() ? "out of memory"
                                           : machine_start(&machine, platform, &plan.updates);
    if (failure) {
        log_say("error", "%s", failure);
        return "error";
    }
    describe_machine(&machine, platform, uart);
    if (plan.updates.size)
        update_log(&machine);
    log_flush();
    const char *status = run_cores();

    /* An NMI that is still on its way must find pmuvet's handler, not the firmware's. */
    cpu_enter(machine.cpus);
    clock_delay(DRAINING_TIME);
    cpu_leave();
    return status;
}

void pmuvet_main(const Platform *platform)
{
    static Line uart;
    screen_say("pmuvet, build %s", BUILD_ID);
    clock_start(platform->acpi_root);
    Text text = {builtin_plan, (uintptr_t)builtin_plan_end - (uintptr_t)builtin_plan};
    platform_read_plan(&text);
    open_plan(text);

    uart_start(plan.uart, platform->acpi_root, &uart);
    const char *file = platform_open_log();
    screen_say("Serial port: %s. Log file: %s.", uart.text, file ? file : "none");
    if (plan.listen)
        link_listen(plan.listen, BUILD_ID, &text, &attempt);
    if (text.start != plan.text.start)
        open_plan(text);
    uint32_t boot = (rdtsc() >> 4) & LOW_BITS(24);
    log_start(boot, file);

    const char *status = run(platform, uart.text, boot);
    marker_finish();
    line_add(log_begin("end"), " status=%s records=%lu trials=%lu deviating=%lu invalid=%lu", status,
             log_count(), score.trials, score.deviating, score.invalid);
    log_commit();
    log_flush();
    screen_say("Finished (%s): %lu trials, %lu deviating, %lu invalid.", status, score.trials,
               score.deviating, score.invalid);
    checks_show_deviations();
    screen_say("For verdicts, give the log to `pmuvet report`.");
    uart_drain();
    platform_end(plan.ending);
}
