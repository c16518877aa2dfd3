#include "linux/interrupt_time.h"

#include "linux/events.h"
#include "runner/cpu/tsc.h"
#include "runner/measure/spacing.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INTERRUPTS        15
#define FEWEST_INTERRUPTS 2
#define PERIOD            4096 /* branches */
/* Each interrupt adds 1/128 of its time to Linux's average, so together they add about an eighth of the
 * limit. */
#define MOST_ALLOWANCES 16

/* In TSC ticks. Setting the period also restarts an event that is throttled. */
static uint64_t time_interrupt(const Event *event)
{
    uint64_t period = PERIOD, head = event->page->data_head;
    if (ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &period))
        return 0;
    for (uint64_t turn = 0, before = rdtsc(); turn < 2ULL * PERIOD; turn++) {
        uint64_t now = rdtsc();
        if (event->page->data_head != head)
            return rdtsc() - before;
        before = now;
    }
    return 0;
}

/* An interrupt's way into Linux and back is no shorter, and Linux does not count it. */
static uint64_t time_system_call(void)
{
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < INTERRUPTS; i++) {
        uint64_t start = rdtsc();
        syscall(SYS_getppid);
        uint64_t taken = rdtsc() - start;
        least = MIN(least, taken);
    }
    return least;
}

uint64_t interrupt_time_ns(const PerfPmu *pmu, uint64_t allowed_ns)
{
    uint64_t entry = time_system_call(), least = UINT64_MAX;
    bool is_hopeless = false;
    int64_t times[INTERRUPTS];
    unsigned count = 0;
    const Event *event = events_open_sampler(pmu);
    if (!event)
        return 0;
    /* The first finds cold caches, and any one may meet an SMI or lose the processor. */
    for (int i = 0; i < INTERRUPTS && !is_hopeless; i++) {
        uint64_t ticks = time_interrupt(event), taken = tsc_nanoseconds(ticks - MIN(ticks, entry));
        if (!ticks)
            continue;
        times[count++] = (int64_t)taken;
        least = MIN(least, taken);
        is_hopeless = count >= FEWEST_INTERRUPTS && count * least / MOST_ALLOWANCES > allowed_ns;
    }
    ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
    return count ? median(times, count) : 0;
}
