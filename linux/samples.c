/*
 * One system call arms the event, and a second reads its count: that ends the window. The event stays on,
 * since Linux drops an interrupt that comes after it is switched off.
 */
#include "linux/samples.h"

#include "linux/kernels.h"
#include "linux/usage.h"
#include "runner/cpu/tsc.h"
#include "runner/window/late.h"
#include "runner/window/period.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNREAD UINT64_MAX
/* Linux loads a counter with no less than this on some chips (intel/core.c, the limit_period functions). */
#define LARGEST_LIMIT  128
#define LARGEST_RECORD 64

/* The buffer is 64 KiB (PEBS_BUFFER_SIZE). */
#define PEBS_BUFFER_HOLDS 320
/* Architectural PEBS has records of 224 bytes, not 176 (struct arch_pebs_header, _basic and _gprs). */
#define ARCHITECTURAL_BUFFER_HOLDS 250

uint64_t samples_pebs_buffer_holds(const Core *core)
{
    return core->pmu.identity.arch_pebs_counters ? ARCHITECTURAL_BUFFER_HOLDS : PEBS_BUFFER_HOLDS;
}

typedef struct {
    const Event *event;
    uint64_t at;
    bool throttled, lost;
} Ring;

/* The body of the next sample, or NULL. The ring is new and is never emptied, so it does not wrap. */
static const uint64_t *next_sample(Ring *ring)
{
    const char *data = (const char *)ring->event->page + PAGE_SIZE;
    uint64_t head = __atomic_load_n(&ring->event->page->data_head, __ATOMIC_ACQUIRE);
    while (ring->at < head && ring->at + LARGEST_RECORD <= ring->event->size - PAGE_SIZE) {
        const struct perf_event_header *header = (const void *)(data + ring->at);
        ring->at += header->size;
        if (header->type == PERF_RECORD_SAMPLE)
            return (const uint64_t *)(header + 1);
        ring->throttled |= header->type == PERF_RECORD_THROTTLE;
        ring->lost |= header->type == PERF_RECORD_LOST || header->type == PERF_RECORD_LOST_SAMPLES;
    }
    ring->lost |= ring->at < head;
    return NULL;
}

static Validity take_records(Window *window, Ring *ring)
{
    for (const uint64_t *sample; window->record_count < MAX_PEBS_RECORDS && (sample = next_sample(ring));) {
        const SampledRegisters *registers = (const void *)sample;
        window->records[window->record_count++] =
            (PebsRecord){registers->rip, registers->r15, registers->rip, BIT(window->own.slots[0].counter)};
    }
    return ring->throttled ? INVALID_THROTTLED : ring->lost ? INVALID_FULL : VALID;
}

/* Follows Linux's `period_left`, which says at which count each sample was due. */
typedef struct {
    Pacer pacer;
    uint64_t last;
} Schedule;

static Overflow overflow_at(const Schedule *schedule, uint64_t count)
{
    int64_t over = (int64_t)(count - schedule->last) - schedule->pacer.left;
    return (Overflow){.armed = schedule->pacer.left, .over = over, .wrapped = over >= 0};
}

/* Linux gives a sample only for a counter whose overflow it found flagged. */
static void add_overflow(Window *window, Schedule *schedule, const uint64_t *sample)
{
    const SampledRegisters *registers = (const void *)(sample + 1);
    Overflow *overflow = &window->overflows[window->overflow_count++];
    *overflow = overflow_at(schedule, sample[0]);
    overflow->flagged = true;
    overflow->early = kernel_is_ahead(registers->rip);
    overflow->rip = registers->rip;
    overflow->turns_left = registers->r15;
    if (window->handler == HANDLER_NOTE)
        return;
    pacer_step(&schedule->pacer, (int64_t)(sample[0] - schedule->last));
    schedule->last = sample[0];
}

typedef struct {
    Ring *ring;
    const uint64_t *sample;
} LateSample;

static bool has_come(void *argument)
{
    LateSample *late = argument;
    late->sample = next_sample(late->ring);
    return late->sample;
}

static Validity take_overflows(Window *window, Ring *ring, uint64_t final)
{
    Schedule schedule = {.pacer = pacer_start((int64_t)window->own.slots[0].period, 0, 1)};
    bool repeated = window->handler != HANDLER_NOTE, throttled = false;
    const uint64_t *sample;
    while ((sample = next_sample(ring)) && sample[0] <= final && window->overflow_count < MAX_OVERFLOWS - 1) {
        add_overflow(window, &schedule, sample);
        throttled = ring->throttled; /* that record comes just before the sample that caused it */
    }
    if (sample ? sample[0] <= final : ring->lost)
        return INVALID_FULL;
    window->end = overflow_at(&schedule, final);
    bool owed = window->end.wrapped && (repeated || !window->overflow_count);
    LateSample late = {.ring = ring};
    if (owed && !sample && late_wait(window, has_come, &late))
        sample = late.sample;
    if (owed && sample)
        add_overflow(window, &schedule, sample);
    if (repeated && (sample || window->end.over < LARGEST_LIMIT))
        window->end.over = MIN(window->end.over, -1);
    return repeated && throttled ? INVALID_THROTTLED : VALID;
}

static bool load_periods(const Thread *thread, const EventGroup *events)
{
    int fd = events->slots[0].fd;
    bool loaded = !ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) && !ioctl(fd, PERF_EVENT_IOC_RESET, 0);
    for (unsigned i = 0; i < thread->slot_count; i++)
        if (thread->slots[i].period)
            loaded &= !ioctl(events->slots[i].fd, PERF_EVENT_IOC_PERIOD, &thread->slots[i].period);
    return loaded;
}

Validity samples_window(Thread *thread, const EventGroup *events)
{
    Window *window = thread->window;
    const Event *event = &events->slots[0];
    bool once = window->handler == HANDLER_NOTE;
    uint64_t final = UNREAD, unused;
    KernelCall call = kernel_prepare(thread, window->group->kernel, window->turns, false);
    call.open =
        (SystemCall){SYS_ioctl, {event->fd, once ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, once}};
    call.close = (SystemCall){SYS_read, {event->fd, (uintptr_t)&final, sizeof final}};
    if (!load_periods(thread, events))
        return INVALID_MULTIPLEXED;

    Usage before = usage_now();
    uint64_t start = rdtsc();
    call_between_system_calls(&call);
    window->duration = rdtsc() - start;
    long page_faults = usage_now().page_faults; /* reading the ring takes more */

    Ring ring = {.event = event};
    Validity invalid = thread->slots[0].pebs ? VALID : take_overflows(window, &ring, final);
    unsigned counter = event_counter(event);
    bool kept = final != UNREAD && read(events->fds[0], &unused, sizeof unused) > 0 &&
                (counter == NO_COUNTER || counter == thread->slots[0].counter);
    /* This also makes Linux empty the PEBS buffer. */
    ioctl(events->fds[0], PERF_EVENT_IOC_DISABLE, 0);
    Validity disturbed = usage_verdict(thread, before, (Usage){usage_now().switches, page_faults});
    if (thread->slots[0].pebs)
        invalid = take_records(window, &ring);
    return disturbed ? disturbed : !kept ? INVALID_MULTIPLEXED : invalid;
}
