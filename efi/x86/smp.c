#include "x86/smp.h"

#include "x86/apic.h"
#include "x86/clock.h"
#include "x86/paging.h"

#define AFTER_INIT    (10 * MILLISECOND)
#define AFTER_STARTUP 200

IN_ASSEMBLY extern const uint8_t trampoline_start[], trampoline_end[];

static bool await(const Flag *flag, uint64_t microseconds)
{
    for (uint64_t deadline = clock_deadline(microseconds); !*flag && clock_wait(deadline);)
        ;
    return *flag;
}

static void run_job(void *argument)
{
    Cpu *cpu = argument;
    Job job = cpu->job;
    cpu->job = NULL;
    if (job)
        job(cpu, cpu->argument);
}

static _Noreturn void serve(Cpu *cpu)
{
    cpu_take(cpu);
    apic_enable();
    cpu_identify(cpu);
    for (Flag *signal = &cpu->started;; signal = &cpu->done) {
        signal_and_park(signal, true, cpu);
        if (!cpu_guard(cpu, run_job, cpu))
            signal_and_park(&cpu->started, false, cpu);
    }
}

static void start_one(Cpu *cpu, Trampoline *trampoline)
{
    trampoline->stack = cpu->stack + sizeof cpu->stack;
    trampoline->cpu = cpu;
    for (int attempt = 0; attempt < 2 && !cpu->started; attempt++) {
        apic_send(cpu->apic_id, IPI_STARTUP | (uintptr_t)trampoline / PAGE_SIZE);
        await(&cpu->started, attempt ? SECOND : AFTER_STARTUP);
    }
    if (!cpu->started) {
        /* If it woke later, it would take the next processor's stack. */
        apic_send(cpu->apic_id, IPI_INIT);
        clock_delay(AFTER_INIT);
        cpu->started = false;
    }
}

void smp_start(Cpu *cpus, unsigned count, void *low_page)
{
    Trampoline *trampoline = low_page;
    __builtin_memcpy(trampoline, trampoline_start, (uintptr_t)trampoline_end - (uintptr_t)trampoline_start);
    trampoline->page_table = paging_root(false);
    trampoline->entry = serve;
    for (unsigned i = 1; i < count; i++)
        if (apic_can_reach(cpus[i].apic_id))
            apic_send(cpus[i].apic_id, IPI_INIT);
    clock_delay(AFTER_INIT);
    for (unsigned i = 1; i < count; i++)
        if (apic_can_reach(cpus[i].apic_id))
            start_one(&cpus[i], trampoline);
}

void smp_kick(Cpu *cpu)
{
    cpu->kick = KICK_SENT;
    apic_send(cpu->apic_id, IPI_NMI);
}

void smp_post(Cpu *cpu, Job job, void *argument)
{
    cpu->done = false;
    cpu->argument = argument;
    cpu->job = job;
    smp_kick(cpu);
}

bool smp_join(Cpu *cpu, uint64_t microseconds)
{
    for (uint64_t deadline = clock_deadline(microseconds);
         !cpu->done && cpu->started && clock_wait(deadline);)
        ;
    if (!cpu->done)
        cpu->started = false;
    return cpu->started;
}

void smp_run(Cpu *cpu, Cpu *caller, Job job, void *argument, uint64_t microseconds)
{
    if (cpu == caller) {
        job(cpu, argument);
        return;
    }
    smp_post(cpu, job, argument);
    smp_join(cpu, microseconds);
}
