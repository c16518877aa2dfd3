#include "efi/x86/smp.h"

#include "efi/x86/apic.h"
#include "efi/x86/paging.h"
#include "efi/x86/registers.h"
#include "runner/cpu/tsc.h"
#include "runner/machine.h"

#define AFTER_INIT    (10 * MILLISECOND)
#define AFTER_STARTUP 200
#define ANSWER_TIME   SECOND
#define MOST_FAILURES 3

/* Reading the wall clock is slow, and most waits are over before the first time. */
#define POLLS_FOR_A_READING 64
#define LONGEST_STEP        (100 * MILLISECOND)

IN_ASSEMBLY extern const uint8_t trampoline_start[], trampoline_end[];

static Trampoline *trampoline;

static bool has_started(const Cpu *cpu)
{
    return cpu->started;
}

static bool has_taken_job(const Cpu *cpu)
{
    return !cpu->job;
}

static bool has_stopped_work(const Cpu *cpu)
{
    return cpu->done || !cpu->started;
}

/* Time in which the caller itself stood still, in an SMI or a paused guest, is not held against the other. */
static bool await(bool (*is_ready)(const Cpu *), const Cpu *cpu, uint64_t microseconds)
{
    for (uint64_t waited = 0, last = 0, polls = 1; !is_ready(cpu); polls++) {
        if (waited > microseconds)
            return false;
        cpu_relax();
        if (polls % POLLS_FOR_A_READING == 0) {
            uint64_t now = machine_wall_us();
            waited += last ? MIN(now - last, LONGEST_STEP) : 0;
            last = now;
        }
    }
    return true;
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

static void start_one(Cpu *cpu)
{
    static uint8_t borrowed[PAGE_SIZE];
    size_t size = (uintptr_t)trampoline_end - (uintptr_t)trampoline_start;
    __builtin_memcpy(borrowed, trampoline, size);
    __builtin_memcpy(trampoline, trampoline_start, size);
    trampoline->cr4 = CR4_PAE | (cpu_has_five_levels() ? CR4_FIVE_LEVELS : 0);
    trampoline->page_table = paging_root(cpu_has_five_levels());
    trampoline->entry = serve;
    trampoline->stack = cpu->stack + sizeof cpu->stack;
    trampoline->cpu = cpu;
    for (int attempt = 0; attempt < 2 && !cpu->started; attempt++) {
        apic_send(cpu->apic_id, IPI_STARTUP | (uintptr_t)trampoline / PAGE_SIZE);
        await(has_started, cpu, attempt ? ANSWER_TIME : AFTER_STARTUP);
    }
    if (!cpu->started) {
        /* If it woke later, it would take the next processor's stack. */
        apic_send(cpu->apic_id, IPI_INIT);
        tsc_delay(AFTER_INIT);
        cpu->started = false;
    }
    __builtin_memcpy(trampoline, borrowed, size);
}

void smp_start(Cpu *cpus, unsigned count, void *low_page)
{
    trampoline = low_page;
    for (unsigned i = 1; i < count; i++)
        if (apic_can_reach(cpus[i].apic_id))
            apic_send(cpus[i].apic_id, IPI_INIT);
    tsc_delay(AFTER_INIT);
    for (unsigned i = 1; i < count; i++)
        if (apic_can_reach(cpus[i].apic_id))
            start_one(&cpus[i]);
}

static void restart(Cpu *cpu)
{
    apic_send(cpu->apic_id, IPI_INIT);
    tsc_delay(AFTER_INIT);
    cpu->started = false;
    cpu->job = NULL;
    cpu->recover = NULL;
    cpu->kick = KICK_NONE;
    cpu->restarts++;
    if (++cpu->failures <= MOST_FAILURES)
        start_one(cpu);
}

void smp_kick(Cpu *cpu)
{
    cpu->kick = KICK_SENT;
    apic_send(cpu->apic_id, IPI_NMI);
}

bool smp_post(Cpu *cpu, Job job, void *argument)
{
    while (cpu->started) {
        cpu->done = false;
        cpu->argument = argument;
        cpu->job = job;
        smp_kick(cpu);
        if (await(has_taken_job, cpu, ANSWER_TIME))
            return true;
        restart(cpu);
    }
    return false;
}

bool smp_join(Cpu *cpu, uint64_t microseconds)
{
    bool done = await(has_stopped_work, cpu, microseconds) && cpu->done;
    if (done)
        cpu->failures = 0;
    else
        restart(cpu);
    return done;
}

void smp_run(Cpu *cpu, Cpu *caller, Job job, void *argument, uint64_t microseconds)
{
    if (cpu == caller)
        job(cpu, argument);
    else if (smp_post(cpu, job, argument))
        smp_join(cpu, microseconds);
}
