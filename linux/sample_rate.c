#include "linux/sample_rate.h"

#include "linux/interrupt_time.h"
#include "linux/samples.h"
#include "linux/sysfs.h"
#include "linux/throttle.h"
#include "runner/log/log.h"
#include "runner/machine.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define RATE      "kernel.perf_event_max_sample_rate"
#define RATE_FILE "/proc/sys/kernel/perf_event_max_sample_rate"

enum { DEFAULT_RATE = 100000, DEFAULT_PERCENT = 25, SECOND_NS = 1000000000 };
/* The second sample is the first to test a reload. A histogram needs some on each instruction. */
enum { LEAST_SAMPLES = 2, LEAST_PER_STEP = 4 };

static Throttle throttle;
static int file = -1;
static bool can_undo, was_lowered;
static char to_restore[24]; /* the rate before Linux lowered it */
static volatile sig_atomic_t is_sampling;

static uint64_t read_rate(void)
{
    char text[sizeof to_restore] = "";
    return pread(file, text, sizeof text - 1, 0) > 0 ? MAX(sysfs_number(text, 0), 1) : DEFAULT_RATE;
}

static bool restore(void)
{
    return pwrite(file, to_restore, strlen(to_restore), 0) > 0;
}

static void restore_and_end(int number)
{
    if (is_sampling)
        restore();
    (void)raise(number);
}

static void restore_on_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    struct sigaction action = {.sa_handler = restore_and_end, .sa_flags = SA_RESETHAND}, old;
    for (size_t i = 0; i < LENGTH(numbers); i++)
        if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

uint64_t sample_rate_start(void)
{
    file = open(RATE_FILE, O_RDWR);
    can_undo = file >= 0;
    if (can_undo)
        restore_on_signals();
    else
        file = open(RATE_FILE, O_RDONLY);
    struct timespec tick;
    (void)clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    throttle = (Throttle){
        .rate = read_rate(),
        .percent = sysfs_number(sysfs_read("/proc/sys/kernel/perf_cpu_time_max_percent"), DEFAULT_PERCENT),
        .hz = (SECOND_NS + tick.tv_nsec / 2) / tick.tv_nsec,
    };
    return throttle.rate;
}

static bool may_be_slow(void)
{
    return can_undo || throttle_allowed_ns(throttle) == UINT64_MAX;
}

static bool has_stopped(void)
{
    return was_lowered && !can_undo;
}

/* PEBS interrupts only when Linux's buffer is full, and emptying that makes a slow handler on any machine. */
static uint64_t most_samples(const Window *window)
{
    uint64_t interrupts = throttle_most_interrupts(throttle);
    if (!window->own.slots[0].pebs)
        return interrupts;
    return (may_be_slow() ? interrupts + 1 : 1) * samples_pebs_buffer_holds(window->core);
}

uint64_t machine_fit_turns(const Window *window)
{
    if (window->handler == HANDLER_NOTE)
        return window->turns;
    uint64_t per_turn = window_events(window, SELF) / MAX(window->turns, 1U);
    uint64_t turns = throttle_fit_turns(window->turns, per_turn, window->core->overhead.most,
                                        window->own.slots[0].period, most_samples(window));
    return MAX(turns, 1U);
}

static bool has_enough_samples(const Window *window)
{
    static bool is_noted;
    const Group *group = window->group;
    uint64_t period = window->own.slots[0].period, events = window_events(window, SELF);
    uint64_t planned = group->counts < KERNEL_QUANTITIES ? events / period : UINT64_MAX;
    uint64_t least = group->histogram ? LEAST_PER_STEP * group->kernel->steps : LEAST_SAMPLES;
    uint64_t in_one_turn = events / MAX(window->turns, 1U) / period;
    uint64_t needed = MIN(planned, MAX(least, in_one_turn));
    if (window->handler == HANDLER_NOTE || needed <= most_samples(window))
        return true;
    if (!is_noted && !window->own.slots[0].pebs) {
        log_say("note",
                RATE " is %lu, which allows a window %lu samples, so trials that need more are skipped; "
                     "`sudo sysctl " RATE "=%lu` allows %lu",
                throttle.rate, most_samples(window), throttle_rate_for_interrupts(throttle, needed), needed);
        is_noted = true;
    }
    return false;
}

/* Linux's average does not decay with time, so pauses between slow interrupts would not help. */
static bool has_quick_interrupts(const PerfPmu *pmu)
{
    static const PerfPmu *timed;
    static bool are_quick;
    if (pmu == timed)
        return are_quick;
    timed = pmu;
    sample_rate_enter();
    uint64_t allowed = throttle_allowed_ns(throttle), taken = interrupt_time_ns(pmu, allowed);
    sample_rate_leave();
    are_quick = taken <= allowed;
    if (!are_quick)
        log_say(
            "note",
            "an overflow interrupt takes %lu ns here, and above %lu ns Linux lowers " RATE
            " for the whole machine, so trials that interrupt are skipped; run as root, and pmuvet puts the "
            "limit back, or lower it first with `sudo sysctl " RATE "=%lu`",
            taken, allowed, throttle_rate_for_ns(throttle, taken));
    return are_quick;
}

bool sample_rate_allows(const Window *window)
{
    const Slot *slot = &window->own.slots[0];
    if (!slot->period)
        return true;
    return !has_stopped() && has_enough_samples(window) &&
           (slot->pebs || may_be_slow() || has_quick_interrupts(window->own.cpu->pmu));
}

/* A change between two windows is someone else's, unless this run has already raised Linux's average. */
bool sample_rate_enter(void)
{
    if (!was_lowered) {
        throttle.rate = read_rate();
        (void)snprintf(to_restore, sizeof to_restore, "%lu", throttle.rate);
    }
    is_sampling = !has_stopped();
    return is_sampling;
}

void sample_rate_leave(void)
{
    uint64_t rate = read_rate();
    bool is_lowered = rate < throttle.rate, is_undone = is_lowered && can_undo && restore();
    is_sampling = false;
    if (!is_lowered || has_stopped())
        return;
    if (!is_undone)
        log_say("note",
                "Linux lowered " RATE
                " from %lu to %lu for the whole machine while pmuvet sampled, so sampling "
                "stops here; `sudo sysctl " RATE "=%lu` puts it back",
                throttle.rate, rate, throttle.rate);
    else if (!was_lowered)
        log_say("note",
                "Linux lowered " RATE " from %lu to %lu while pmuvet sampled; pmuvet puts it back each time",
                throttle.rate, rate);
    was_lowered = true;
    can_undo = is_undone;
}
