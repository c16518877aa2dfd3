#include "linux/count.h"

#include "linux/kernels.h"
#include "linux/readings.h"
#include "linux/ticks.h"
#include "linux/usage.h"
#include "runner/cpu/tsc.h"
#include "runner/machine.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_RUNS     16
#define EMPTY_WINDOWS 5
/* In TSC ticks, and so a fraction of a millisecond: every run of a longer window may hold an unseen
 * interrupt. */
#define LONGEST_RUN 1000000

/*
 * IRET zeroes a null selector's privilege bits and SYSRET does not, so ES shows an interrupt, an NMI or a
 * fault. With FRED nothing zeroes them (Linux, arch/x86/kernel/signal_32.c, fixup_rpl).
 */
#define ES_MARK 1

static void set_mark(void)
{
    __asm__ volatile("mov %0, %%es" : : "r"(ES_MARK) : "memory");
}

static bool mark_is_gone(void)
{
    uint32_t selector;
    __asm__ volatile("mov %%es, %0" : "=r"(selector) : : "memory");
    return selector != ES_MARK;
}

/* The mark must outlast a system call, and not a page fault. */
static bool mark_works(void)
{
    bool lasts = false;
    for (int i = 0; i < MOST_RUNS; i++) {
        set_mark();
        syscall(SYS_getppid);
        lasts |= !mark_is_gone();
    }
    volatile char *page = mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return false;
    set_mark();
    *page = 1;
    bool goes = mark_is_gone();
    munmap((void *)page, PAGE_SIZE);
    return lasts && goes;
}

bool count_sees_interrupts(void)
{
    static bool known, works;
    if (!known)
        works = mark_works();
    known = true;
    return works;
}

/* A kernel with an IRET of its own wipes the mark in every turn, and is then run as under FRED. */
static bool keeps_mark(Thread *thread)
{
    static const Kernel *known;
    static bool keeps;
    const Kernel *kernel = thread->window->group->kernel;
    if (kernel != known)
        keeps = false;
    for (int i = 0; kernel != known && !keeps && i < MOST_RUNS; i++) {
        set_mark();
        thread_run(thread, kernel, 1);
        keeps = !mark_is_gone();
    }
    known = kernel;
    return keeps;
}

static int64_t difference(const Event *event, uint64_t before, uint64_t after)
{
    unsigned unused_bits = 64 - event->page->pmc_width;
    return (int64_t)((after - before) << unused_bits) >> unused_bits;
}

/* Linux changes a page's `lock` whenever it loads that event's counter (linux/perf_event.h). */
static bool count_between_rdpmcs(const Event *slots, unsigned count, KernelCall *call, int64_t *counts)
{
    uint32_t locks[MAX_SLOTS] = {0};
    call->counter_count = count;
    for (unsigned i = 0; i < count; i++) {
        locks[i] = slots[i].page->lock;
        call->counters[i] = slots[i].page->index;
        if (!call->counters[i]--)
            return false;
    }
    call_between_rdpmcs(call);
    for (unsigned i = 0; i < count; i++) {
        if (slots[i].page->lock != locks[i])
            return false;
        counts[i] = difference(&slots[i], call->before[i], call->after[i]);
    }
    return true;
}

/* Disturbances only add to a count. */
static bool least_of_empty_windows(const Event *slots, unsigned count, int64_t *least)
{
    KernelCall call = {.setup = call_empty_setup, .body = call_empty_body};
    unsigned kept = 0;
    for (unsigned run = 0; run < MOST_RUNS && kept < EMPTY_WINDOWS; run++) {
        int64_t counts[MAX_SLOTS];
        if (!count_between_rdpmcs(slots, count, &call, counts))
            continue;
        for (unsigned i = 0; i < count; i++)
            least[i] = kept ? MIN(least[i], counts[i]) : counts[i];
        kept++;
    }
    return kept == EMPTY_WINDOWS;
}

/*
 * What each slot counts of the others' readings: how much more it reads of an empty window in its group than
 * alone. That is found once for a group, so it drops out of a slope. NULL if the counters were lost
 * meanwhile.
 */
static const int64_t *read_overheads(const EventGroup *events)
{
    static int64_t costs[MAX_SLOTS];
    static uint64_t serial;
    if (serial == events->serial)
        return costs;
    serial = 0;
    if (events->slot_count > 1 && !least_of_empty_windows(events->slots, events->slot_count, costs))
        return NULL;
    costs[0] = 0;
    for (unsigned i = 1; i < events->slot_count; i++) {
        int64_t alone = 0;
        if (!least_of_empty_windows(&events->slots[i], 1, &alone))
            return NULL;
        costs[i] = MAX(costs[i] - alone, 0);
    }
    serial = events->serial;
    return costs;
}

static bool run_with_rdpmc(Thread *thread, const EventGroup *events, KernelCall *call, Reading *reading)
{
    return event_counter(events->slots) == thread->slots[0].counter &&
           count_between_rdpmcs(events->slots, events->slot_count, call, reading->counts);
}

/* A pinned group that has lost its counters reads as nothing. */
static bool run_with_read(const EventGroup *events, KernelCall *call, Reading *reading)
{
    struct {
        uint64_t count, values[MAX_EVENTS];
    } before = {0}, after = {0};
    call->open = (SystemCall){SYS_read, {events->fds[0], (uintptr_t)&before, sizeof before}};
    call->close = (SystemCall){SYS_read, {events->fds[0], (uintptr_t)&after, sizeof after}};
    call_between_system_calls(call);
    call->open = call->close = (SystemCall){0};
    for (unsigned i = 0; i < events->slot_count; i++)
        reading->counts[i] =
            (int64_t)(after.values[events->slots[i].index] - before.values[events->slots[i].index]);
    return before.count == events->count && after.count == events->count;
}

/* Its windows are long, and it is meant to be interrupted: so it may lose its processor too. */
static bool takes_ticks(const Thread *thread)
{
    return thread->window->group->kernel->flags & KERNEL_TAKES_TICKS;
}

/* RDPMC would give the whole of IA32_PERF_METRICS, as shares of all the slots since Linux last cleared it. */
static bool uses_rdpmc(const Thread *thread)
{
    return thread->cpu->pmu->rdpmc && !slot_is_share(&thread->slots[0]) && !takes_ticks(thread);
}

static unsigned ticks_in_run;

static Validity run_once(Thread *thread, const EventGroup *events, Reading *reading)
{
    const Window *window = thread->window;
    const Kernel *kernel = window->group->kernel;
    bool use_rdpmc = uses_rdpmc(thread), ticks = takes_ticks(thread);
    bool marks = !ticks && count_sees_interrupts() && keeps_mark(thread);
    KernelCall call = kernel_prepare(thread, kernel, window->turns, use_rdpmc);
    if (ticks)
        ticks_start();
    Usage before = usage_now();
    set_mark();
    uint64_t start = rdtsc();
    bool kept =
        use_rdpmc ? run_with_rdpmc(thread, events, &call, reading) : run_with_read(events, &call, reading);
    reading->duration = rdtsc() - start;
    bool interrupted = marks && mark_is_gone();
    Usage after = usage_now();
    if (ticks) {
        ticks_in_run = ticks_stop();
        after.switches = before.switches;
    }
    if (kernel->flags & KERNEL_CALLS_SYSTEM) /* It may ask for page faults. */
        after.page_faults = before.page_faults;
    Validity invalid = usage_verdict(thread, before, after);
    return invalid ? invalid : !kept ? INVALID_MULTIPLEXED : interrupted ? INVALID_INTERRUPT : VALID;
}

Validity count_window(Thread *thread, const EventGroup *events)
{
    Window *window = thread->window;
    static const int64_t no_costs[MAX_SLOTS];
    const int64_t *costs = thread->cpu->pmu->rdpmc ? read_overheads(events) : no_costs;
    if (!costs)
        return INVALID_MULTIPLEXED;
    Reading readings[READINGS] = {0};
    for (unsigned runs = 1, clean = 0; clean < READINGS; runs++) {
        Validity invalid = run_once(thread, events, &readings[clean]);
        if (invalid && runs >= MOST_RUNS)
            return invalid;
        if (invalid)
            window->redone[invalid]++;
        if (!invalid && takes_ticks(thread)) /* The fewest, whichever run is chosen. */
            window->ticks = clean ? MIN(window->ticks, ticks_in_run) : ticks_in_run;
        clean += !invalid;
    }
    Reading chosen = readings_choose(readings);
    for (unsigned i = 0; i < events->slot_count; i++)
        thread->counts[i] = chosen.counts[i] - costs[i];
    window->duration = chosen.duration;
    return chosen.duration > LONGEST_RUN && !takes_ticks(thread) ? INVALID_INTERRUPT : VALID;
}
