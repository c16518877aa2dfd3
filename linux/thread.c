/* One thread's part in a window under Linux. Only the measuring thread has counters, and only in tight
 * windows. */
#include "linux/count.h"
#include "linux/kernels.h"
#include "linux/sample_rate.h"
#include "linux/samples.h"
#include "linux/threads.h"
#include "linux/usage.h"
#include "runner/machine.h"

static _Thread_local Usage at_entry;
static const EventGroup *events;

bool machine_begin_trial(uint64_t number)
{
    (void)number;
    return true; /* a process that hangs is not started again */
}

Fault machine_run_tries(void (*tries)(void *), void *argument)
{
    tries(argument);
    return (Fault){0};
}

/* The second thread is asleep already, and waking it to put it to sleep would prove nothing. */
static void run_beside_sleeper(Window *window, ThreadJob own)
{
    Cpu *sibling = window->other.cpu;
    window->other.cpu = NULL;
    own(window);
    window->other.cpu = sibling;
    window->other.in_step = true;
}

bool machine_run_window(Window *window, ThreadJob own, ThreadJob other)
{
    bool samples = window->own.slots[0].period;
    if (samples && !sample_rate_enter()) {
        window->own.invalid = INVALID_THROTTLED;
        return true;
    }
    kernel_load(window->group->kernel);
    kernel_load(window->group->sibling_kernel);
    /* Before the sibling starts, so that it has to keep its processor for the window alone. */
    threads_pin(window->own.cpu);
    events = events_open(window);
    if (!events)
        window->own.invalid = INVALID_MULTIPLEXED;
    else if (window->sibling_state == SIBLING_HALT)
        run_beside_sleeper(window, own);
    else
        threads_run(window, own, other);
    if (samples)
        sample_rate_leave();
    return true;
}

void thread_enter(Thread *thread)
{
    (void)thread;
    at_entry = usage_now();
}

void thread_measure(Thread *thread)
{
    Window *window = thread->window;
    window->setting = (Setting){.known = true, .apic_id = thread->cpu->apic_id};
    transcript_copy(&window->own_accesses, &events->opened);
    for (unsigned i = 0; thread->cpu->pmu->rdpmc && thread->slot_count > 1 && i < thread->slot_count; i++)
        window->setting.given[window->setting.given_count++] = events->counters[i];
    thread->invalid = thread->slots[0].period ? samples_window(thread, events) : count_window(thread, events);
}

void thread_run(Thread *thread, const Kernel *kernel, uint64_t turns)
{
    KernelCall call = kernel_prepare(thread, kernel, turns, false);
    if (turns)
        call_plainly(&call);
}

/* A busy sibling was not busy throughout if it lost its processor. */
void thread_read(Thread *thread)
{
    const Window *window = thread->window;
    if (thread == &window->other && window->sibling_state != SIBLING_HALT &&
        usage_verdict(thread, at_entry, (Usage){usage_now().switches, at_entry.page_faults}))
        thread->invalid = INVALID_SIBLING;
}

/* The sibling has nothing to open or close, and the measuring thread's events stay for the next window. */
void thread_open(Thread *thread)
{
    (void)thread;
}

void thread_close(Thread *thread)
{
    (void)thread;
}

void thread_leave(Thread *thread)
{
    (void)thread;
}
