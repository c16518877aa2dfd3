#include "runner/measure/handshake.h"

#include "runner/cpu/tsc.h"
#include "runner/machine.h"

enum { ORDER_NONE, ORDER_GO, ORDER_HALT, ORDER_STOP };
enum { STATE_NONE, STATE_READY, STATE_RUNNING, STATE_FINISHED, STATE_CLOSED, STATE_GONE };

#define ANSWER_TIME SECOND

/* ---- The sibling ---- */

static bool answer_and_wait(Window *window, uint32_t state, uint32_t order)
{
    return signal_and_wait(&window->state, state, &window->order, order, tsc_deadline(window_timeout(window)),
                           &window->beats);
}

static bool repeat_kernel(Window *window)
{
    uint64_t deadline = tsc_deadline(window_timeout(window));
    flag_set(&window->state, STATE_READY);
    while (flag_get(&window->order) < ORDER_STOP) {
        thread_run(&window->other, window->group->sibling_kernel, window->sibling_turns);
        flag_set(&window->beats, flag_get(&window->beats) + 1);
        if (!tsc_wait(deadline))
            return false;
    }
    return true;
}

static void park(Window *window, uint32_t state)
{
    if (flag_get(&window->order) < ORDER_STOP)
        thread_park(&window->other, &window->state, state);
}

static void follow_orders(void *argument)
{
    Window *window = argument;
    Thread *thread = &window->other;
    bool in_step = true;
    thread_enter(thread);
    if (sibling_needs_wide_window(window->sibling_state))
        in_step = answer_and_wait(window, STATE_READY, ORDER_GO);
    thread_open(thread);
    switch (window->sibling_state) {
    case SIBLING_HALT:
        park(window, STATE_READY);
        break;
    case SIBLING_SPIN:
        in_step = answer_and_wait(window, STATE_READY, ORDER_STOP);
        break;
    case SIBLING_KERNEL:
        in_step = repeat_kernel(window);
        break;
    case SIBLING_PAIRED:
        flag_set(&window->state, STATE_RUNNING);
        thread_run(thread, window->group->sibling_kernel, window->sibling_turns);
        in_step &= answer_and_wait(window, STATE_FINISHED, ORDER_STOP);
        break;
    case SIBLING_PART:
        in_step &= answer_and_wait(window, STATE_RUNNING, ORDER_HALT);
        park(window, STATE_FINISHED);
        break;
    }
    thread_close(thread);
    if (window->sibling_state == SIBLING_PART)
        in_step &= answer_and_wait(window, STATE_CLOSED, ORDER_STOP);
    thread_read(thread);
    thread->in_step = in_step;
}

void handshake_sibling(Window *window)
{
    /* Where the siblings share MSRs, they must undo their changes in the reverse order of making them. */
    if (!thread_guard(&window->other, follow_orders, window))
        answer_and_wait(window, STATE_CLOSED, ORDER_STOP);
    thread_leave(&window->other);
    flag_set(&window->state, STATE_GONE);
}

/* ---- The measuring thread ---- */

static bool order_and_wait(Window *window, uint32_t order, uint32_t state, uint64_t microseconds)
{
    Flag beats = 0;
    return signal_and_wait(&window->order, order, &window->state, state, tsc_deadline(microseconds), &beats);
}

static bool sibling_is(const Window *window, uint32_t state)
{
    return flag_get(&window->state) == state;
}

/* Whether the sibling's loop turns once more. */
static bool sibling_beats(Window *window)
{
    Flag unused = 0;
    return sibling_is(window, STATE_READY) &&
           signal_and_wait(&unused, 0, &window->beats, flag_get(&window->beats) + 1,
                           tsc_deadline(window_timeout(window)), &unused) &&
           sibling_is(window, STATE_READY);
}

static bool wide_window(Window *window)
{
    Thread *thread = &window->own;
    const Kernel *kernel = window->group->kernel;
    uint64_t start = rdtsc();
    thread_open(thread);
    bool in_step = order_and_wait(window, ORDER_GO, STATE_RUNNING, ANSWER_TIME);
    if (window->sibling_state == SIBLING_PAIRED) {
        thread_run(thread, kernel, window->turns);
        in_step &= order_and_wait(window, ORDER_GO, STATE_FINISHED, window_timeout(window));
    } else {
        uint64_t together = window->turns * window->point->at[AXIS_SHARE] / 100;
        thread_run(thread, kernel, together);
        in_step &= order_and_wait(window, ORDER_HALT, STATE_FINISHED, ANSWER_TIME);
        thread_run(thread, kernel, window->turns - together);
        bool parked = sibling_is(window, STATE_FINISHED);
        in_step &= parked && !thread_woke_early(&window->other);
        if (parked)
            thread_wake(&window->other);
        in_step &= order_and_wait(window, ORDER_HALT, STATE_CLOSED, ANSWER_TIME);
    }
    thread_close(thread);
    window->duration = rdtsc() - start;
    return in_step;
}

static void give_orders(void *argument)
{
    Window *window = argument;
    Thread *thread = &window->own;
    bool smt = window->other.cpu, halted = window->sibling_state == SIBLING_HALT;
    if (smt &&
        !(order_and_wait(window, ORDER_NONE, STATE_READY, ANSWER_TIME) && sibling_is(window, STATE_READY)))
        return;
    if (smt && halted)
        tsc_delay(SETTLING_TIME);
    thread_enter(thread);
    if (sibling_needs_wide_window(window->sibling_state)) {
        bool in_step = wide_window(window);
        thread_read(thread);
        thread->in_step = in_step;
    } else {
        thread_measure(thread);
        thread_read(thread);
        thread->in_step = !smt || (halted ? !thread_woke_early(&window->other) : sibling_beats(window));
    }
}

void handshake_measurer(Window *window)
{
    thread_guard(&window->own, give_orders, window);
    thread_leave(&window->own);
    if (!window->other.cpu)
        return;
    /* A sibling that is late may be about to park, so it is woken only once it has parked or gone further. */
    uint32_t parked = window->sibling_state == SIBLING_HALT ? STATE_READY : STATE_FINISHED;
    if ((window->sibling_state == SIBLING_HALT || window->sibling_state == SIBLING_PART) &&
        order_and_wait(window, ORDER_STOP, parked, ANSWER_TIME) && sibling_is(window, parked))
        thread_wake(&window->other);
    order_and_wait(window, ORDER_STOP, STATE_GONE, ANSWER_TIME);
}
