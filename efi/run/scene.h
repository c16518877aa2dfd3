/*
 * One window, with all that surrounds it on both siblings: the handshakes, the counters, the interrupt
 * handler, and the evidence that the conditions held.
 */
#pragma once

#include "pmu/pebs.h"
#include "run/machine.h"

#define SAMPLE_ROOM 4096

typedef enum {
    SPOILT_NOT,
    SPOILT_SMI,
    SPOILT_GAP,
    SPOILT_NMI,
    SPOILT_SIBLING,
    SPOILT_READBACK,
    SPOILT_FULL,
    SPOILT_UNLEARNT,
    SPOILT_FAULT, /* ends the trial */
} Spoilt;

/* One thread's part. */
typedef struct {
    struct Scene *scene;
    Cpu *cpu;
    struct Workspace *workspace;
    Session session;
    uint64_t finals[SESSION_ROOM];
    uint64_t smis;
    uint32_t lvt; /* as found, if `cpu->pmi_unmasked` */
    bool smi, gates_open, in_step;
    Fault fault;
} Part;

typedef struct Scene {
    /* Set by scene_prepare; the measure then adjusts them and the first slot of `own`. */
    const Core *core;
    const Group *group;
    SiblingState sibling_state;
    uint64_t turns, sibling_turns, share;
    bool interrupts, reloads;
    uint64_t reload;
    void (*choose)(Probe *probe, const Sample *sample);
    void *context;
    Part own, other;
    Part *witness; /* whose last slot it is, or NULL */

    /* Between the two threads. */
    Flag order, state, beats;

    /* Left by scene_play. */
    uint32_t apic_id;
    uint64_t duration;
    bool has_evidence;
    uint64_t evidence;
    const Sample *samples;
    unsigned sample_count, stray_pmis;
} Scene;

/* False if memory ran out. */
bool scene_start(void);
DebugStore *scene_debug_store(void);

/* Whether this core can run the point. */
bool scene_is_possible(const Core *core, const Group *group, const Point *point);

/* Lays out a window in which the kernels run `scale` times the point's turns. There is one scene at a time.
 */
Scene *scene_prepare(const Core *core, const Group *group, const Point *point, unsigned scale,
                     bool companions);

/*
 * Runs the scene's kernels on the boot processor with no counter on and under an alarm, because a window has
 * interrupts off and could not be stopped. The fault is VECTOR_ALARM if one does not end.
 */
Fault scene_rehearse(Scene *scene);

/* Called by the boot processor, whether or not it takes part. */
Spoilt scene_play(Scene *scene);

/* What the first slot, or one of the group's companions, counted. */
int64_t scene_subject_count(const Scene *scene);
int64_t scene_companion_count(const Scene *scene, unsigned index);
