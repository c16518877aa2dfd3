/*
 * The measuring thread's slots as one pinned group of perf events.
 *
 * Linux chooses the counters: of equally constrained events, each in turn gets the lowest that is free
 * (arch/x86/events/core.c, perf_assign_events). So the first slot is steered to its counter by fillers ahead
 * of it, which are the same event counting in no ring. Where it landed is read from its page, never assumed.
 */
#pragma once

#include "linux/cores.h"
#include "runner/window/window.h"

#include <linux/perf_event.h>

/* One for each other counter. */
#define MAX_FILLERS 20
#define MAX_EVENTS  (MAX_SLOTS + MAX_FILLERS)

typedef struct {
    int fd;
    volatile struct perf_event_mmap_page *page;
    size_t size;    /* of the mapping: the page, and the ring of samples after it */
    unsigned index; /* in the group */
} Event;

typedef struct {
    Event slots[MAX_SLOTS];
    unsigned counters[MAX_SLOTS]; /* that they had when they were opened */
    int fds[MAX_EVENTS];          /* the leader first */
    unsigned slot_count, count;
    Transcript opened;
    uint64_t serial; /* differs each time that a group is opened */
} EventGroup;

/* A sampling event has these in each record; before them, unless it is precise, comes the count. */
typedef struct {
    uint64_t abi, rip, r15;
} SampledRegisters;

/* perf_event_open for the calling thread. */
int events_open_one(struct perf_event_attr *attr, int leader);

/* Sets `perf->rdpmc`, and the PMU's counters, of which those that Linux keeps are busy. Returns why not, or
 * NULL. */
const char *events_survey(PerfPmu *perf, Pmu *pmu);

/* Whether the group's steps are none, or only the second MSR of an event, which Linux writes itself. */
bool events_can_take_steps(const Group *group);

/* Why Linux will not run the window's own slots as they are, or NULL. */
const char *events_objection(const Window *window);

/*
 * The window's own slots, counting, or NULL. A sampling event is new, and has a period too long to be
 * reached. They last until the next call to any of these functions.
 */
const EventGroup *events_open(const Window *window);

/* An event that samples this thread's branches, or NULL. Its period and its life are as above. */
const Event *events_open_sampler(const PerfPmu *pmu);

/* The counter that the event is on, or NO_COUNTER if it is on none or Linux does not say. */
unsigned event_counter(const Event *event);
