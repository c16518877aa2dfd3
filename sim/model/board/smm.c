#include "model/board/smm.h"

#include "model/board/clock.h"
#include "model/core/noise.h"
#include "model/core/window.h"
#include <math.h>

enum { USUAL_TICKS = 250000, FEWEST_TICKS = 125000, MOST_TICKS = 1000000, TICKS_PER_INSTRUCTION = 125 };

/* The handler is a loop. These are its instructions that do more than retire. */
enum { LOOP_LENGTH = 8 };
static const enum signal loop[] = {SIGNAL_LOADS, SIGNAL_NOT_TAKEN, SIGNAL_LOADS, SIGNAL_STORES,
                                   SIGNAL_TAKEN_BACKWARD};

/* One instruction a span, as any of them may overflow a counter. */
static void run_handler(struct cpu *cpu, uint64_t instructions, uint64_t ticks)
{
    for (unsigned i = 0; i < instructions; i++) {
        struct span span = {.runner = cpu};
        span.activity.of[SIGNAL_INSTRUCTIONS] = 1;
        span.activity.of[SIGNAL_TICKS] = ticks / (instructions - i);
        if (i % LOOP_LENGTH < LENGTH(loop))
            span.activity.of[loop[i % LOOP_LENGTH]] = 1;
        ticks -= span.activity.of[SIGNAL_TICKS];
        clock_advance(cpu->machine, &span);
    }
}

/* The SMI itself is an event, in the ring that it interrupts. */
static void enter(struct cpu *cpu)
{
    cpu->active = cpu->in_smm = true;
    cpu->halting = 0;
    if (cpu->type->has_smi_event)
        clock_advance(cpu->machine,
                      &(struct span){.runner = cpu, .activity.of = {[SIGNAL_TICKS] = 1, [SIGNAL_SMIS] = 1}});
    cpu->user = false;
}

/* `count` processors from `first` on run the handler, and share its ticks. */
static void visit(struct cpu *first, unsigned count, uint64_t ticks)
{
    struct machine *machine = first->machine;
    uint64_t end = machine->clock + ticks;
    bool was_halted[MAX_CPUS], was_user[MAX_CPUS];

    machine->smi_count++;
    for (unsigned i = 0; i < count; i++) {
        was_halted[i] = cpu_has_halted(&first[i]);
        was_user[i] = first[i].user;
        enter(&first[i]);
    }
    for (unsigned i = 0; i < count; i++)
        run_handler(&first[i], ticks / TICKS_PER_INSTRUCTION, (end - machine->clock) / (count - i));
    for (unsigned i = 0; i < count; i++) {
        first[i].in_smm = false;
        first[i].user = was_user[i];
        if (was_halted[i])
            cpu_halt(&first[i]);
    }
}

static struct cpu *first_thread(const struct cpu *cpu)
{
    return &cpu->machine->cpus[cpu->core];
}

static void visit_core(const struct cpu *cpu, uint64_t ticks)
{
    visit(first_thread(cpu), cpu->sibling ? MAX_THREADS : 1, ticks);
}

static uint64_t draw_ticks(struct machine *machine)
{
    return FEWEST_TICKS + noise_draw(machine, MOST_TICKS - FEWEST_TICKS + 1);
}

/* Exponential, so that the time of one SMI says nothing about the next. */
static void draw_interval(struct machine *machine)
{
    double uniform = (double)(noise_draw(machine, UINT32_MAX) + 1) / UINT32_MAX;
    machine->ticks_to_smi = 1 + (uint64_t)(-log(uniform) * machine->config.fault[FAULT_SMI_INTERVAL]);
}

void smm_init(struct machine *machine)
{
    if (machine->config.injected[FAULT_SMI_INTERVAL])
        draw_interval(machine);
}

/*
 * A window's length is not known until it closes. Short and long ones tend to alternate, so the place is
 * drawn within the length of the last but one. If this one closes sooner, the SMI is owed to the next.
 */
static void draw_place(struct machine *machine, struct window_smis *smis)
{
    uint64_t likely_length = smis->last_length ? smis->last_length : 1;

    smis->owed += noise_draw(machine, machine->config.fault[FAULT_RANDOM_SMI]) == 0;
    smis->due_at = smis->owed ? 1 + noise_draw(machine, likely_length) : 0;
    smis->last_length = smis->length;
    smis->length = 0;
}

void smm_window_opened(struct cpu *cpu)
{
    if (cpu->config->injected[FAULT_RANDOM_SMI])
        draw_place(cpu->machine, &first_thread(cpu)->window_smis);
    if (window_is_nth(cpu, FAULT_SMI))
        visit_core(cpu, USUAL_TICKS);
}

void smm_limit(const struct cpu *runner, struct activity *room)
{
    const struct window_smis *smis = &first_thread(runner)->window_smis;

    if (smis->due_at && window_is_open(runner))
        activity_limit(room, SIGNAL_INSTRUCTIONS, smis->due_at - smaller(smis->due_at, smis->length + 1));
    if (runner->machine->ticks_to_smi)
        activity_limit(room, SIGNAL_TICKS, runner->machine->ticks_to_smi - 1);
}

static void advance_window(struct cpu *runner, uint64_t instructions)
{
    struct window_smis *smis = &first_thread(runner)->window_smis;

    smis->length += instructions;
    if (!smis->due_at || smis->length < smis->due_at)
        return;
    smis->due_at = 0;
    smis->owed--;
    visit_core(runner, draw_ticks(runner->machine));
}

static void advance_time(struct machine *machine, uint64_t ticks)
{
    machine->ticks_to_smi -= smaller(machine->ticks_to_smi, ticks);
    if (machine->ticks_to_smi)
        return;
    visit(machine->cpus, machine->count, draw_ticks(machine));
    draw_interval(machine);
}

void smm_advance(struct cpu *runner, const struct activity *done)
{
    const bool *injected = runner->config->injected;

    if (runner->in_smm)
        return;
    if (injected[FAULT_RANDOM_SMI] && window_is_open(runner))
        advance_window(runner, done->of[SIGNAL_INSTRUCTIONS]);
    if (injected[FAULT_SMI_INTERVAL])
        advance_time(runner->machine, done->of[SIGNAL_TICKS]);
}
