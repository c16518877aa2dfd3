/* One run, from the plan to the power switch. */
#include "lib/crc32.h"
#include "run/checks.h"
#include "run/describe.h"
#include "run/log.h"
#include "run/scene.h"
#include "x86/clock.h"
#include "x86/instructions.h"
#include "x86/uart.h"

IN_ASSEMBLY extern const uint8_t builtin_kernels[], builtin_kernels_end[];
IN_ASSEMBLY extern const char builtin_plan[], builtin_plan_end[];

static Machine machine;
static Score score;

static const char *run_cores(const Plan *plan)
{
    const char *status = "no-pmu";
    for (Core *core = machine.cores; core < machine.cores + machine.core_count; core++) {
        plan_name_cpu(plan, &core->threads[0]->identity, &core->traits);
        describe_core(core);
        if (core->no_pmu)
            continue;
        if (!checks_run(plan, core, &score))
            return "error";
        status = "complete";
    }
    return status;
}

/* A copy of the built-in kernels, with room for the plan's. Only pmuvet's own page tables run it. */
static Library load_kernels(void)
{
    size_t size = (uintptr_t)builtin_kernels_end - (uintptr_t)builtin_kernels;
    uint8_t *bytes = platform_allocate(size + PLAN_KERNEL_ROOM);
    if (!bytes)
        return (Library){0};
    __builtin_memcpy(bytes, builtin_kernels, size);
    return (Library){bytes, size, size + PLAN_KERNEL_ROOM, size};
}

/* Returns the status for the `end` record. */
static const char *run(const Platform *platform, Plan *plan, const char *uart)
{
    Library kernels = load_kernels();
    Text text = {builtin_plan, (uintptr_t)builtin_plan_end - (uintptr_t)builtin_plan};
    bool from_file = platform_read_plan(&text);
    unsigned number;
    Mistake mistake = plan_open(plan, text, kernels, &number);

    Line *line = log_begin("begin");
    line_add(line, " format=1 build=%s plan=%08x id=", BUILD_ID, crc32_of(text));
    line_add_printable(line, plan->id);
    log_commit();
    if (!from_file)
        log_say("note", "there is no plan file: running the built-in plan");
    const char *failure = !text.start      ? "the plan file cannot be read"
                          : !kernels.bytes ? "out of memory"
                                           : NULL;
    if (!failure && mistake.text) {
        screen_say("Line %u of the plan: %s %.*s", number, mistake.text, TEXT_ARGS(mistake.where));
        static Line why;
        line_add(&why, "%s %.*s", mistake.text, (int)MIN(mistake.where.length, 80U), mistake.where.start);
        line_add(log_begin("error"), " line=%u", number);
        line_add_quoted(line, "text", why.text);
        log_commit();
        return "error";
    }
    if (!failure)
        failure = scene_start() ? machine_start(&machine, platform) : "out of memory";
    if (failure) {
        log_say("error", "%s", failure);
        return "error";
    }
    describe_machine(&machine, platform, uart);
    log_flush();
    return run_cores(plan);
}

void pmuvet_main(const Platform *platform)
{
    static Plan plan;
    static Line uart;
    screen_say("pmuvet, build %s", BUILD_ID);
    clock_start(platform->acpi_root);
    uint16_t port = uart_start();
    line_add(&uart, port ? "0x%x" : "none", port);
    const char *file = platform_open_log();
    screen_say("Serial port: %s. Log file: %s.", uart.text, file ? file : "none");
    log_start((uint32_t)(rdtsc() >> 4), file);

    const char *status = run(platform, &plan, uart.text);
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
