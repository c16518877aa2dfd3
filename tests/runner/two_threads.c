/*
 * The portable runner on two real threads, for ThreadSanitizer: `two_threads PLAN [FLAW]` writes a log.
 *
 * Its machine has no PMU. The siblings share plain variables, as they share MSRs and AnyThread counts on a
 * chip, so any use of them that the handshake does not order is a race.
 */
#include "linux/sysfs.h"
#include "linux/threads.h"
#include "runner/cpu/tsc.h"
#include "runner/log/describe_machine.h"
#include "runner/machine.h"
#include "runner/run/run.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Both baselines of the first trial, and two tries. */
#define WINDOWS_WITH_SMIS 44

static const char *flaw = "";
static uint64_t wall_time;
static unsigned entered; /* stands for MSR changes, which must be undone in the reverse order */
static int64_t retired[2], at_opening[2], at_closing[2];
static _Thread_local jmp_buf recover;
static _Thread_local bool has_entered;

static bool has_flaw(const char *name)
{
    return strcmp(flaw, name) == 0;
}

static bool is_sibling(const Thread *thread)
{
    return thread == &thread->window->other;
}

static int64_t counter(const Thread *thread)
{
    bool both = thread->slot_count && thread->slots[0].event & SELECT_ANY_THREAD;
    return retired[is_sibling(thread)] + (both ? retired[!is_sibling(thread)] : 0);
}

static void fault_if(Thread *thread, const char *name)
{
    if (!has_flaw(name))
        return;
    thread->fault = (Fault){.happened = true, .vector = 6};
    longjmp(recover, 1);
}

bool thread_guard(Thread *thread, void (*work)(void *), void *argument)
{
    if (!setjmp(recover))
        work(argument);
    return !thread->fault.happened;
}

void thread_enter(Thread *thread)
{
    if (is_sibling(thread) && has_flaw("sibling-is-late"))
        while (!flag_get(&thread->window->order))
            usleep(MILLISECOND);
    has_entered = true;
    if (entered++ != !is_sibling(thread))
        abort();
    fault_if(thread, is_sibling(thread) ? "sibling-faults" : "measurer-faults");
}

void thread_leave(Thread *thread)
{
    if (has_entered && --entered != !is_sibling(thread))
        abort();
    has_entered = false;
}

void thread_open(Thread *thread)
{
    at_opening[is_sibling(thread)] = counter(thread);
}

void thread_run(Thread *thread, const Kernel *kernel, uint64_t turns)
{
    while (turns--)
        *(volatile int64_t *)&retired[is_sibling(thread)] += kernel->per_turn[COUNTS_INSTRUCTIONS];
}

void thread_close(Thread *thread)
{
    at_closing[is_sibling(thread)] = counter(thread);
}

void thread_measure(Thread *thread)
{
    static unsigned windows;
    thread_open(thread);
    thread_run(thread, thread->window->group->kernel, thread->window->turns);
    if (has_flaw("smis-at-first") && windows++ < WINDOWS_WITH_SMIS) {
        retired[0] += windows;
        thread->window->duration = tsc_ticks(MILLISECOND / 10);
    }
    thread_close(thread);
}

void thread_read(Thread *thread)
{
    thread->counts[0] = at_closing[is_sibling(thread)] - at_opening[is_sibling(thread)];
}

bool machine_run_window(Window *window, ThreadJob own, ThreadJob other)
{
    threads_run(window, own, other);
    if (has_flaw("windows-take-a-second")) {
        usleep(2 * MILLISECOND); /* the runner looks at the wall clock only once the TSC has moved */
        wall_time += SECOND;
    }
    return true;
}

Fault machine_run_tries(void (*tries)(void *), void *argument)
{
    tries(argument);
    return (Fault){0};
}

Fault machine_dry_run(Window *window, uint64_t microseconds)
{
    (void)window, (void)microseconds;
    abort();
}

Text machine_adapt_group(const Core *core, Group *group, Text fields, unsigned index)
{
    (void)core, (void)group, (void)index;
    return fields;
}

bool machine_can_run(const Window *window, const char **objection)
{
    (void)objection;
    return window->own.slots[0].counter == 0;
}

uint64_t machine_fit_turns(const Window *window)
{
    return window->turns;
}

bool machine_begin_trial(uint64_t number)
{
    return number;
}

void *machine_allocate(size_t size)
{
    return calloc(1, size);
}

uintptr_t machine_map_small_pages(size_t size)
{
    (void)size;
    return 0;
}

void machine_describe(Line *line)
{
    line_add(line, " boot=threads");
}

void machine_describe_core(const Core *core, Line *line)
{
    line_add(line, " os_cpus=%u,%u", core->threads[0]->number, core->threads[1]->number);
}

uint64_t machine_wall_us(void)
{
    return wall_time;
}

static void delay(unsigned microseconds)
{
    usleep(microseconds);
}

static bool sees(const Slot *slot, Who whose, unsigned ring, bool sibling_active)
{
    (void)ring, (void)sibling_active;
    return whose == SELF || slot->event & SELECT_ANY_THREAD;
}

static bool nothing_to_prepare(void)
{
    return true;
}

int main(int argc, char **argv)
{
    static const PmuFamily family = {.name = "intel", .sees = sees};
    static Cpu cpus[2];
    static Core core = {
        .threads = {cpus, cpus + 1}, .pmu = {&family, .counters = 1}, .traits = {.smt = true}, .attempts = 1};
    static Machine machine = {.cores = &core, .core_count = 1};
    CpuSet allowed;
    if (argc < 2 || sched_getaffinity(0, sizeof allowed, allowed.parts) || !threads_start(nothing_to_prepare))
        return EXIT_FAILURE;
    flaw = argc > 2 ? argv[2] : "";
    machine.cores[0].traits.smi_count = !has_flaw("smis-at-first");
    /* The last two processors, or the only one twice. */
    for (unsigned cpu = 0, found = 0; cpu < MAX_CPUS; cpu++) {
        if (cpu_set_has(&allowed, cpu)) {
            cpus[0].number = found++ ? cpus[1].number : cpu;
            cpus[1].number = cpu;
        }
    }
    tsc_set_khz(tsc_measure_khz(delay));
    run_open(text_of(argv[1]));
    if (!run_begin(run_new_boot_id(), &(Attempt){0}, NULL))
        return EXIT_FAILURE;
    describe_machine(&machine);
    run_end(run_cores(&machine));
}
