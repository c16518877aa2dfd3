#include "run/play.h"
#include "x86/instructions.h"
#include "x86/registers.h"

static uint64_t smi_count(const Part *part)
{
    return part->scene->core->smi_counter ? rdmsr(MSR_SMI_COUNT) : 0;
}

void part_enter(Part *part)
{
    const Group *group = part->scene->group;
    Session *session = &part->session;
    part->smis = smi_count(part);
    for (const Step *step = group->steps; step < group->steps + group->step_count; step++)
        journal_change(&session->journal, step->msr, step->clear, step->set);
    if (session->slot_count)
        session->pmu->driver->program(session);
    /* On both threads, so that an interrupt that goes to the wrong one is seen. */
    if (part->scene->interrupts) {
        part->lvt = apic_read(APIC_LVT_PERFORMANCE);
        apic_write(APIC_LVT_PERFORMANCE, LVT_NMI);
        part->cpu->pmi_unmasked = true;
    }
}

void part_open(Part *part, unsigned first)
{
    part->gates_open = true;
    for (unsigned i = part->session.gate_count; i-- > first;)
        wrmsr(part->session.gates[i].msr, part->session.gates[i].on);
}

void part_run(Part *part, const Kernel *kernel, uint64_t turns, const Gate *gate)
{
    if (!turns)
        return;
    Gate harmless = {.msr = MSR_KERNEL_GS_BASE};
    if (!gate) {
        harmless.on = harmless.off = rdmsr(harmless.msr);
        gate = &harmless;
    }
    Workspace *space = part->workspace;
    part->cpu->window = (Window){
        .setup = kernel_at(kernel, kernel->setup),
        .open = kernel_at(kernel, kernel->open),
        .body = kernel_at(kernel, kernel->body),
        .close = kernel_at(kernel, kernel->close),
        .turns = turns,
        .on = gate->on,
        .off = gate->off,
        .msr = gate->msr,
        .scratch = space->scratch,
        .shared = space->shared,
        .user_stack = part->scene->group->ring ? space->user_stack + sizeof space->user_stack : NULL,
    };
    window_run(&part->cpu->window);
}

void part_close(Part *part, unsigned first)
{
    for (unsigned i = first; i < part->session.gate_count; i++)
        wrmsr(part->session.gates[i].msr, part->session.gates[i].off);
    part->gates_open = false;
}

void part_read(Part *part)
{
    const Session *session = &part->session;
    for (unsigned i = 0; i < session->slot_count; i++)
        part->finals[i] = session->pmu->driver->read(session->pmu, session->slots[i].counter);
    part->smi = smi_count(part) != part->smis;
}

static void stop(void *argument)
{
    Part *part = argument;
    if (part->gates_open)
        part_close(part, 0);
    if (part->session.slot_count)
        part->session.pmu->driver->finish(&part->session);
}

static void undo(void *journal)
{
    journal_undo(journal);
}

void part_leave(Part *part)
{
    Cpu *cpu = part->cpu;
    cpu_guard(cpu, stop, part);
    if (cpu->pmi_unmasked) {
        cpu->pmi_unmasked = false;
        apic_write(APIC_LVT_PERFORMANCE, part->lvt);
    }
    while (!cpu_guard(cpu, undo, &part->session.journal))
        ;
}
