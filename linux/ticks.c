/* A sampled cpu-clock event is a high-resolution timer (Linux, kernel/events/core.c, perf_swevent_hrtimer).
 */
#include "linux/ticks.h"

#include "linux/events.h"
#include "runner/window/ticks.h"

#include <sys/mman.h>
#include <unistd.h>

#define NANOSECONDS_IN_A_MICROSECOND 1000
#define RING_SIZE                    (2 * PAGE_SIZE)

static int fd;
static struct perf_event_mmap_page *ring;

void ticks_start(void)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = ticks_draw_interval() * NANOSECONDS_IN_A_MICROSECOND,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    fd = events_open_one(&attr, -1);
    ring = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

/* The ring is never emptied, so it does not wrap. */
unsigned ticks_stop(void)
{
    unsigned ticks = 0;
    if (ring != MAP_FAILED) {
        uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t at = 0; at < head;) {
            const struct perf_event_header *header = (const void *)((const char *)ring + PAGE_SIZE + at);
            ticks += header->type == PERF_RECORD_SAMPLE;
            at += header->size;
        }
        munmap(ring, RING_SIZE);
    }
    close(fd);
    return ticks;
}
