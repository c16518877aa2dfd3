/* Laying a scene out, and judging whether its conditions held. What the threads do is in play.c. */
#include "run/play.h"
#include "x86/clock.h"

static Scene the_scene;
static Stage *stage;

bool scene_start(void)
{
    stage = platform_allocate(sizeof *stage);
    return stage;
}

DebugStore *scene_debug_store(void)
{
    return &stage->debug_store;
}

static Slot subject_slot(const Core *core, const Group *group, const Point *point)
{
    const Driver *driver = core->pmu.driver;
    uint64_t event = driver->with_mode ? driver->with_mode(group->event, point->at[AXIS_MODE]) : group->event;
    if (point->at[AXIS_FILTER] != OWN_FILTER)
        event = driver->with_filter(event, point->at[AXIS_FILTER]);
    return (Slot){
        .counter = point->at[AXIS_COUNTER],
        .event = event,
        .pebs = group->measure == MEASURE_PEBS,
    };
}

static Slot companion_slot(const Core *core, const Companion *also, const Point *point)
{
    Slot slot = {
        .counter = also->counter == SAME_COUNTER ? point->at[AXIS_COUNTER] : also->counter,
        .event = also->event,
        .pebs = also->pebs_period,
    };
    if (slot.pebs)
        slot.preload = pmu_preload(&core->pmu, slot.counter, also->pebs_period);
    return slot;
}

bool scene_is_possible(const Core *core, const Group *group, const Point *point)
{
    const Pmu *pmu = &core->pmu;
    const Driver *driver = pmu->driver;
    bool smt = core->threads[1];
    if (!smt && (point->at[AXIS_THREAD] || point->at[AXIS_SIBLING] != SIBLING_HALT))
        return false;
    if ((point->at[AXIS_MODE] != MODE_ANY || point->at[AXIS_FILTER] != OWN_FILTER) &&
        !(smt && driver->with_mode))
        return false;
    if (group->measure != MEASURE_COUNT && point->at[AXIS_PERIOD] <= driver->overflow_lag)
        return false;
    if (group->pmi == SIBLING && !driver->shared)
        return false;

    Slot slot = subject_slot(core, group, point);
    if (!driver->can_count(pmu, &slot))
        return false;
    uint64_t used[2] = {BIT(slot.counter), 0};
    for (unsigned i = 0; i < group->also_count; i++) {
        bool elsewhere = group->also[i].owner == SIBLING;
        uint64_t *counters = &used[elsewhere && !driver->shared];
        slot = companion_slot(core, &group->also[i], point);
        if ((elsewhere && !smt) || !driver->can_count(pmu, &slot) || *counters & BIT(slot.counter))
            return false;
        *counters |= BIT(slot.counter);
    }
    return true;
}

static void prepare_part(Scene *scene, Part *part, Cpu *cpu, Workspace *workspace)
{
    part->scene = scene;
    part->cpu = cpu;
    part->workspace = workspace;
    workspace->shared = stage->shared;
    part->smi = part->gates_open = part->in_step = false;
    part->fault = (Fault){0};
    Session *session = &part->session;
    session->pmu = &scene->core->pmu;
    session->local_gate = scene->group->local_gate;
    session->plain_write = scene->group->plain_write;
    session->primers = scene->group->primers;
    session->primer_count = scene->group->primer_count;
    session->second_thread = cpu && cpu->identity.thread_bits && cpu->identity.apic_id & 1;
    session->debug_store = &stage->debug_store;
    session->slot_count = session->gate_count = session->shown_count = 0;
    session->misread = false;
}

static void add_slot(Part *part, Slot slot)
{
    part->session.slots[part->session.slot_count++] = slot;
}

static void add_witness(Scene *scene)
{
    const Pmu *pmu = &scene->core->pmu;
    const Session *own = &scene->own.session, *other = &scene->other.session;
    Slot taken[2 * SESSION_ROOM];
    unsigned count = other->slot_count;
    __builtin_memcpy(taken, other->slots, count * sizeof(Slot));
    /* Even where each thread has its own counters, one can leak into its namesake (BJ122). */
    for (unsigned i = 0; i < own->slot_count; i++)
        if (pmu->driver->shared || own->slots[i].counter < FIRST_FIXED)
            taken[count++] = own->slots[i];
    Slot slot = pmu->driver->witness(pmu, taken, count);
    if (slot.counter == NO_COUNTER)
        return;
    scene->witness = pmu->driver->shared ? &scene->own : &scene->other;
    add_slot(scene->witness, slot);
}

Scene *scene_prepare(const Core *core, const Group *group, const Point *point, unsigned scale,
                     bool companions)
{
    Scene *scene = &the_scene;
    scene->core = core;
    scene->group = group;
    scene->sibling_state = point->at[AXIS_SIBLING];
    scene->turns = point->at[AXIS_TURNS] * scale;
    scene->sibling_turns = group->sibling_turns * (scene->sibling_state == SIBLING_PAIRED ? scale : 1);
    scene->share = point->at[AXIS_SHARE];
    scene->interrupts = scene->reloads = false;
    scene->choose = NULL;
    scene->witness = NULL;

    uint64_t thread = point->at[AXIS_THREAD];
    prepare_part(scene, &scene->own, core->threads[thread], &stage->workspaces[0]);
    prepare_part(scene, &scene->other, core->threads[!thread], &stage->workspaces[1]);
    add_slot(&scene->own, subject_slot(core, group, point));
    for (unsigned i = 0; companions && i < group->also_count; i++) {
        Slot slot = companion_slot(core, &group->also[i], point);
        add_slot(group->also[i].owner == SELF ? &scene->own : &scene->other, slot);
        if (slot.pebs)
            pebs_set_reset(&stage->debug_store, &core->pmu, slot.counter, slot.preload);
    }
    if (core->pmu.pebs_counters)
        pebs_start(&stage->debug_store, &core->pmu, group->reload == RELOAD_HANDLER);
    if (scene->other.cpu && scene->sibling_state == SIBLING_HALT && group->witness)
        add_witness(scene);
    return scene;
}

static int64_t counted(const Part *part, unsigned index)
{
    const Slot *slot = &part->session.slots[index];
    return pmu_signed(part->session.pmu, slot->counter, part->finals[index] - slot->preload);
}

int64_t scene_subject_count(const Scene *scene)
{
    return counted(&scene->own, 0);
}

int64_t scene_companion_count(const Scene *scene, unsigned index)
{
    Who owner = scene->group->also[index].owner;
    unsigned slot = owner == SELF;
    for (unsigned i = 0; i < index; i++)
        slot += scene->group->also[i].owner == owner;
    return counted(owner == SELF ? &scene->own : &scene->other, slot);
}

/*
 * A shared witness runs only around the window, so it must read zero. The sibling's own also sees it halt and
 * wake; but if it ran for less than the settling time in all, it was halted when the window opened.
 */
static bool sibling_kept_its_state(Scene *scene)
{
    scene->has_evidence = scene->witness || scene->sibling_state != SIBLING_HALT;
    scene->evidence =
        scene->witness ? counted(scene->witness, scene->witness->session.slot_count - 1) : scene->beats;
    uint64_t limit = scene->witness == &scene->own ? 1 : clock_ticks(SETTLING_TIME);
    return scene->own.in_step && scene->other.in_step && (!scene->witness || scene->evidence < limit);
}

static bool has_foreign_nmi(const Scene *scene)
{
    for (unsigned i = 0; scene->core->pmu.driver->masks_lvt && i < scene->sample_count; i++) {
        const Sample *sample = &scene->samples[i];
        /* After an early unmasking, the last handler may have met the mask of this interrupt. */
        uint32_t lvt =
            scene->group->early_unmask ? sample->early_lvt | (i ? sample[-1].lvt : 0) : sample->lvt;
        if (!(lvt & LVT_MASKED))
            return true;
    }
    return scene->own.cpu->foreign_nmis || (scene->other.cpu && scene->other.cpu->foreign_nmis);
}

Spoilt scene_play(Scene *scene)
{
    bool paired = scene->other.cpu, answered = play(scene, stage);
    scene->has_evidence = false;
    if (scene->own.fault.happened || scene->other.fault.happened)
        return SPOILT_FAULT;
    if (scene->own.smi || scene->other.smi)
        return SPOILT_SMI;
    if (has_foreign_nmi(scene))
        return SPOILT_NMI;
    if (!answered || (paired && !sibling_kept_its_state(scene)))
        return SPOILT_SIBLING;
    return scene->own.session.misread || scene->other.session.misread ? SPOILT_READBACK : SPOILT_NOT;
}
