/*
 * The two threads' scripts for one window. The measuring thread gives orders and the sibling answers with its
 * state; both only ever rise. The order of events rests on these handshakes, never on time.
 */
#include "run/play.h"

#include "x86/clock.h"
#include "x86/instructions.h"
#include "x86/smp.h"

enum { ORDER_NONE, ORDER_GO, ORDER_HALT, ORDER_STOP };
enum { STATE_NONE, STATE_READY, STATE_RUNNING, STATE_FINISHED, STATE_CLOSED, STATE_GONE };

#define ANSWER_TIME SECOND
/* For a wait that spans the other thread's kernel. */
#define KERNEL_TIME (600 * SECOND)
/* After a window: for an interrupt that is owed, and for one that is not. Linux waits 50. */
#define LATE_TIME    500
#define SURPLUS_TIME 20

static Stage *stage;

/* ---- The sibling ---- */

static bool answer_and_wait(Scene *scene, uint32_t state, uint32_t order)
{
    return signal_and_wait(&scene->state, state, &scene->order, order, clock_deadline(KERNEL_TIME),
                           &scene->beats);
}

static bool repeat_kernel(Scene *scene)
{
    uint64_t deadline = clock_deadline(KERNEL_TIME);
    scene->state = STATE_READY;
    while (scene->order < ORDER_STOP) {
        part_run(&scene->other, scene->group->sibling_kernel, scene->sibling_turns, NULL);
        scene->beats++;
        if (!clock_wait(deadline))
            return false;
    }
    return true;
}

static void park(Scene *scene, uint32_t state)
{
    scene->other.cpu->wakes = 0;
    if (scene->order < ORDER_STOP)
        signal_and_park(&scene->state, state, scene->other.cpu);
}

static void sibling_script(void *argument)
{
    Scene *scene = argument;
    Part *part = &scene->other;
    bool in_step = true;
    part_enter(part);
    if (scene->sibling_state >= SIBLING_PAIRED)
        in_step = answer_and_wait(scene, STATE_READY, ORDER_GO);
    part_open(part, 0);
    switch (scene->sibling_state) {
    case SIBLING_HALT:
        park(scene, STATE_READY);
        break;
    case SIBLING_SPIN:
        in_step = answer_and_wait(scene, STATE_READY, ORDER_STOP);
        break;
    case SIBLING_KERNEL:
        in_step = repeat_kernel(scene);
        break;
    case SIBLING_PAIRED:
        scene->state = STATE_RUNNING;
        part_run(part, scene->group->sibling_kernel, scene->sibling_turns, NULL);
        in_step &= answer_and_wait(scene, STATE_FINISHED, ORDER_STOP);
        break;
    case SIBLING_PART:
        in_step &= answer_and_wait(scene, STATE_RUNNING, ORDER_HALT);
        park(scene, STATE_FINISHED);
        break;
    }
    part_close(part, 0);
    if (scene->sibling_state == SIBLING_PART)
        in_step &= answer_and_wait(scene, STATE_CLOSED, ORDER_STOP);
    part_read(part);
    part->in_step = in_step;
}

static void play_sibling(Cpu *cpu, void *argument)
{
    Scene *scene = argument;
    if (!cpu_guard(cpu, sibling_script, scene)) {
        scene->other.fault = cpu->fault;
        /* Where the siblings share MSRs, they must undo their changes in the reverse order of making them. */
        answer_and_wait(scene, STATE_CLOSED, ORDER_STOP);
    }
    part_leave(&scene->other);
    scene->state = STATE_GONE;
}

/* ---- The measuring thread ---- */

static bool order_and_wait(Scene *scene, uint32_t order, uint32_t state, uint64_t microseconds)
{
    Flag beats = 0;
    return signal_and_wait(&scene->order, order, &scene->state, state, clock_deadline(microseconds), &beats);
}

/* Whether the sibling's loop turns once more. */
static bool sibling_beats(Scene *scene)
{
    Flag unused = 0;
    return signal_and_wait(&unused, 0, &scene->beats, scene->beats + 1, clock_deadline(KERNEL_TIME),
                           &unused) &&
           scene->state == STATE_READY;
}

static Probe *sampling_probe(const Scene *scene)
{
    return &(scene->group->pmi == SIBLING ? scene->other.cpu : scene->own.cpu)->probe;
}

static void arm(Scene *scene)
{
    const Session *session = &scene->own.session;
    Probe *probe = sampling_probe(scene);
    *probe = (Probe){
        .gate_msr = session->gates[0].msr,
        .gate_off = session->gates[0].off,
        .choose = scene->choose,
        .context = scene->context,
        .lvt = apic_is_x2apic() ? NULL : (volatile uint32_t *)(apic_address() + APIC_LVT_PERFORMANCE),
    };
    session->pmu->driver->prepare_probe(session, probe, scene->reload);
    if (!scene->reloads)
        probe->load_msr = 0;
    probe->load_slowly = probe->choose || probe->load_twice;
    probe->next = stage->samples;
    probe->end = stage->samples + SAMPLE_ROOM;
    probe->usual_end = scene->group->early_unmask ? NULL : probe->end;
}

static void disarm(Scene *scene)
{
    Probe *probe = sampling_probe(scene);
    probe->end = probe->usual_end = NULL;
    scene->sample_count = probe->next ? probe->next - stage->samples : 0;
    probe->next = NULL;
}

static void wait_for_late_interrupts(Scene *scene)
{
    const Probe *probe = sampling_probe(scene);
    const Pmu *pmu = &scene->core->pmu;
    const Sample *seen = probe->next;
    unsigned counter = scene->own.session.slots[0].counter;
    bool owed = pmu_signed(pmu, counter, pmu->driver->read(pmu, counter)) >= 0 &&
                (scene->reloads || seen == stage->samples);
    /* Skid is a number of instructions on some chips, so this loop retires some. */
    for (uint64_t deadline = clock_deadline(LATE_TIME); owed && probe->next == seen && clock_wait(deadline);)
        for (int i = 0; i < 500; i++)
            __asm__ volatile("");
    clock_delay(SURPLUS_TIME);
}

static bool wide_window(Scene *scene)
{
    Part *part = &scene->own;
    const Kernel *kernel = scene->group->kernel;
    part_open(part, 0);
    bool in_step = order_and_wait(scene, ORDER_GO, STATE_RUNNING, ANSWER_TIME);
    if (scene->sibling_state == SIBLING_PAIRED) {
        part_run(part, kernel, scene->turns, NULL);
        in_step &= order_and_wait(scene, ORDER_GO, STATE_FINISHED, KERNEL_TIME);
    } else {
        uint64_t together = scene->turns * scene->share / 100;
        part_run(part, kernel, together, NULL);
        in_step &= order_and_wait(scene, ORDER_HALT, STATE_FINISHED, ANSWER_TIME);
        part_run(part, kernel, scene->turns - together, NULL);
        in_step &= scene->state == STATE_FINISHED && !scene->other.cpu->wakes;
        if (scene->state == STATE_FINISHED)
            smp_kick(scene->other.cpu);
        in_step &= order_and_wait(scene, ORDER_HALT, STATE_CLOSED, ANSWER_TIME);
    }
    part_close(part, 0);
    return in_step;
}

static void tight_window(Scene *scene)
{
    Part *part = &scene->own;
    part_open(part, 1);
    part_run(part, scene->group->kernel, scene->turns, &part->session.gates[0]);
    part_close(part, 1);
}

static void measuring_script(void *argument)
{
    Scene *scene = argument;
    Part *part = &scene->own;
    Cpu *sibling = scene->other.cpu;
    bool halted = scene->sibling_state == SIBLING_HALT, wide = scene->sibling_state >= SIBLING_PAIRED;
    if (sibling &&
        (!order_and_wait(scene, ORDER_NONE, STATE_READY, ANSWER_TIME) || scene->state != STATE_READY))
        return;
    if (sibling && halted)
        clock_delay(SETTLING_TIME);
    scene->apic_id = apic_id();
    part_enter(part);
    if (scene->interrupts)
        arm(scene);

    bool in_step = true;
    uint64_t start = rdtsc();
    if (wide)
        in_step = wide_window(scene);
    else
        tight_window(scene);
    scene->duration = rdtsc() - start;

    if (scene->interrupts)
        wait_for_late_interrupts(scene);
    part_read(part);
    if (sibling && !wide)
        in_step = halted ? !sibling->wakes : scene->state == STATE_READY && sibling_beats(scene);
    part->in_step = in_step;
}

static void play_measurer(Cpu *cpu, void *argument)
{
    Scene *scene = argument;
    if (!cpu_guard(cpu, measuring_script, scene))
        scene->own.fault = cpu->fault;
    part_leave(&scene->own);
    disarm(scene);
    if (!scene->other.cpu)
        return;
    uint32_t parked = scene->sibling_state == SIBLING_HALT ? STATE_READY : STATE_FINISHED;
    bool parks = scene->sibling_state == SIBLING_HALT || scene->sibling_state == SIBLING_PART;
    scene->order = ORDER_STOP;
    __asm__ volatile("mfence" : : : "memory");
    if (parks && scene->state == parked)
        smp_kick(scene->other.cpu);
    order_and_wait(scene, ORDER_STOP, STATE_GONE, ANSWER_TIME);
}

bool play(Scene *scene, Stage *the_stage)
{
    const struct {
        Cpu *cpu;
        Job job;
    } cast[] = {{scene->other.cpu, play_sibling}, {scene->own.cpu, play_measurer}};
    Cpu *boot = scene->core->boot;
    bool answered = true;

    stage = the_stage;
    scene->samples = stage->samples;
    scene->order = scene->state = scene->beats = scene->sample_count = scene->stray_pmis = 0;
    for (size_t i = 0; i < LENGTH(cast); i++) {
        if (cast[i].cpu && !cast[i].cpu->started)
            return false;
        if (cast[i].cpu)
            cast[i].cpu->foreign_nmis = cast[i].cpu->stray_pmis = 0;
    }
    for (size_t i = 0; i < LENGTH(cast); i++)
        if (cast[i].cpu && cast[i].cpu != boot)
            smp_post(cast[i].cpu, cast[i].job, scene);
    for (size_t i = 0; i < LENGTH(cast); i++)
        if (cast[i].cpu && cast[i].cpu == boot)
            cast[i].job(boot, scene);
    for (size_t i = 0; i < LENGTH(cast); i++) {
        if (cast[i].cpu && cast[i].cpu != boot)
            answered &= smp_join(cast[i].cpu, KERNEL_TIME);
        scene->stray_pmis += cast[i].cpu ? cast[i].cpu->stray_pmis : 0;
    }
    return answered;
}
