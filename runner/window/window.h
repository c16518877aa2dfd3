/*
 * One window on a core: what each sibling does and counts, and what came of it. The measure lays it out, the
 * machine runs it, and it is valid only if the evidence shows that its conditions held.
 */
#pragma once

#include "runner/cpu/fault.h"
#include "runner/cpu/pmu.h"
#include "runner/cpu/tsc.h"
#include "runner/lib/flag.h"
#include "runner/lib/transcript.h"
#include "runner/window/core.h"

/* The overflow that fills the list is a storm, and ends the sampling. */
#define MAX_OVERFLOWS 4096

/* In microseconds: from a sibling saying that it halts to the window. Halting and waking take a few. */
#define SETTLING_TIME 50

/* The same: the least wait after a window for an interrupt that is owed. Linux waits 50. */
#define LATE_TIME 500

/* The same: no window is taken to need more than this. */
#define LONGEST_WINDOW (600 * SECOND)

/* Skid is a number of instructions on some chips, so that wait has to retire some. */
static inline void outlast_skid(void)
{
    for (int i = 0; i < 500; i++)
        __asm__ volatile("");
}

/* Why a window is no evidence (docs/formats.md). */
typedef enum {
    VALID,
    INVALID_SMI,
    INVALID_GAP,
    INVALID_NMI,
    INVALID_SIBLING,
    INVALID_READBACK,
    INVALID_FULL,
    INVALID_NO_SPACING,
    INVALID_INTERRUPT,
    INVALID_PREEMPTED,
    INVALID_MIGRATED,
    INVALID_PAGE_FAULT,
    INVALID_MULTIPLEXED,
    INVALID_THROTTLED,
    INVALID_FAULT, /* ends the trial */
} Validity;

/* What the handler of the first slot's overflow interrupt does. */
typedef enum {
    HANDLER_NONE,   /* no interrupt is expected */
    HANDLER_NOTE,   /* notes it, and leaves the counter */
    HANDLER_RELOAD, /* loads the period again */
    HANDLER_PACE,   /* loads what is left of it, within the group's limit, as Linux does */
} Handler;

/* The first slot's counter, as an interrupt or the end of the window found it. */
typedef struct {
    int64_t armed, over; /* the period that it had, and the events past that */
    bool wrapped;

    /* Of an interrupt. */
    bool flagged;
    bool early; /* it came on the way into the kernel */
    uint64_t rip, turns_left;
} Overflow;

/* Where and how the measuring thread's counters were set up. */
typedef struct {
    bool known;
    uint32_t apic_id;
    Register registers[MAX_SHOWN]; /* read back */
    unsigned given[MAX_SLOTS];     /* the slots' counters, where the machine chose them */
    unsigned register_count, given_count;
} Setting;

typedef struct {
    struct Window *window;
    struct Cpu *cpu; /* NULL if there is no such thread */
    Slot slots[MAX_SLOTS];
    unsigned slot_count;

    int64_t counts[MAX_SLOTS];
    Validity invalid;
    bool in_step;
    Fault fault;
} Thread;

typedef struct Window {
    /* Set by window_prepare. The measure then adjusts them, and the first slot of `own`. */
    const Core *core;
    const Group *group;
    const Point *point;
    SiblingState sibling_state;
    uint64_t turns, sibling_turns;
    Handler handler;
    bool is_control; /* no overflow can interrupt, so any NMI is a foreign one */
    Thread own, other;

    /* Between the two threads. */
    Flag order, state, beats;

    /* Results. */
    Setting setting;
    uint64_t duration;              /* in TSC ticks */
    uint64_t lateness;              /* the same: from closing to an interrupt that had to be waited for */
    unsigned ticks;                 /* timer interrupts in a kernel that asks for them */
    bool counted_smis;              /* a counter of the PMU did */
    unsigned redone[INVALID_FAULT]; /* runs that the machine threw away by itself */
    Thread *witness;                /* whose last slot counted the sibling's cycles, or NULL */
    bool ambiguous_nmis;            /* the script counted NMIs that may be foreign */
    bool has_evidence;
    uint64_t evidence;
    unsigned overflow_count, stray_pmis, record_count;
    ScriptResult script;
    Overflow end;
    Overflow overflows[MAX_OVERFLOWS];
    PebsRecord records[MAX_PEBS_RECORDS];
    Transcript own_accesses, other_accesses;
} Window;

/* The bytes that window_prepare sets. A copy of them is enough to run the window again. */
#define WINDOW_HEAD offsetof(Window, overflows)

/* The bits that any of the thread's events has. */
uint64_t thread_event_bits(const Thread *thread);

/* In both threads' kernels, by declaration. */
uint64_t window_instructions(const Window *window);
/* In microseconds: how long a wait that spans those kernels may take. */
uint64_t window_timeout(const Window *window);

/* What one of the group's companions counted. */
int64_t window_companion_count(const Window *window, unsigned index);

/* What the first slot should count of one thread's kernel, by declaration. */
int64_t window_events(const Window *window, Who whose);
