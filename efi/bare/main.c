/* One run on the bare machine, from the plan to the power switch. */
#include "efi/bare/console.h"
#include "efi/bare/cores.h"
#include "efi/bare/embedded.h"
#include "efi/bare/marker.h"
#include "efi/bare/thread.h"
#include "efi/bare/update.h"
#include "efi/x86/clock.h"
#include "efi/x86/paging.h"
#include "efi/x86/smbios.h"
#include "runner/cpu/tsc.h"
#include "runner/lib/crc32.h"
#include "runner/log/describe_machine.h"
#include "runner/log/log.h"
#include "runner/machine.h"
#include "runner/run/run.h"

#define DRAINING_TIME (10 * MILLISECOND)

/* Only pmuvet's own page tables let it be run. */
void *machine_allocate(size_t size)
{
    return platform_allocate(size);
}

uintptr_t machine_map_small_pages(size_t size)
{
    void *memory = platform_allocate(size);
    return memory ? paging_map_small((uintptr_t)memory, size) : 0;
}

/* Returns the status for the `end` record. */
static const char *run(const Platform *platform, const Plan *plan, Attempt *attempt)
{
    static Machine machine;
    uint32_t boot = run_new_boot_id();
    bool resumable = marker_start(attempt, build_id, crc32_of(plan->text), boot);
    if (!run_begin(boot, attempt, NULL))
        return "error";
    if (marker_is_searching())
        log_say("note",
                "boot %s did not finish, so this one marks each trial on the stick to find where it stops",
                attempt->resumes);
    smbios_read(platform->smbios, &machine.board);
    const char *failure = resumable ? cores_start(&machine, platform, &plan->updates)
                                    : "too many trials have hung or reset the machine";
    if (!failure && !threads_start())
        failure = "out of memory";
    if (failure) {
        log_say("error", "%s", failure);
        return "error";
    }
    describe_machine(&machine);
    cores_log_silent();
    if (plan->updates.size)
        update_log();
    const char *status = run_cores(&machine);

    /* An NMI that is still on its way must find pmuvet's handler, not the firmware's. */
    cpu_enter(boot_cpu());
    tsc_delay(DRAINING_TIME);
    cpu_leave();
    return status;
}

void pmuvet_main(const Platform *platform)
{
    static Attempt attempt;
    screen_say("pmuvet, build %s", build_id);
    clock_start(platform->acpi_root);
    Text text = embedded_plan(platform->image);
    if (!text.length && !platform_read_plan(&text))
        text = run_builtin_plan();
    const Plan *plan = run_open(text);
    console_start(platform, plan->uart);
    run_listen(plan->listen, &attempt);

    const char *status = run(platform, plan, &attempt);
    marker_finish();
    run_end(status);
    /* A host that has answered has the log, and nobody need read the screen. */
    console_finish(plan->ending, attempt.run[0] ? 0 : plan->hold);
    platform_end(plan->ending);
}
