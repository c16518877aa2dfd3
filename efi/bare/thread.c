/* One thread's dealings with its own PMU. */
#include "efi/bare/thread.h"

#include "efi/bare/cores.h"
#include "efi/bare/overflows.h"
#include "efi/bare/script_ops.h"
#include "efi/platform.h"
#include "efi/pmu/arch_pebs.h"
#include "efi/x86/alarm.h"
#include "efi/x86/apic.h"
#include "efi/x86/instructions.h"
#include "efi/x86/registers.h"
#include "efi/x86/smp.h"
#include "efi/x86/system_calls.h"
#include "runner/cpu/tsc.h"
#include "runner/machine.h"

typedef struct {
    ThreadState threads[2];
    _Alignas(PAGE_SIZE) uint8_t shared[SHARED_SIZE];
    DebugStore debug_store;
} Memory;
static Memory *memory;

static uint8_t *pebs_buffer;

bool threads_start(void)
{
    /* A hybrid chip has it on every core or on none (Linux's intel_arch_pebs_init). */
    if (boot_cpu()->identity.arch_pebs_counters) {
        uint8_t *room = platform_allocate(2 * (size_t)ARCH_PEBS_SIZE);
        if (!room)
            return false;
        pebs_buffer = room + -(uintptr_t)room % ARCH_PEBS_SIZE;
    }
    memory = platform_allocate(sizeof *memory);
    return memory && overflows_start();
}

ThreadState *thread_state(const Thread *thread)
{
    return &memory->threads[thread == &thread->window->other];
}

DebugStore *thread_debug_store(void)
{
    return &memory->debug_store;
}

uint8_t *thread_pebs_buffer(void)
{
    return pebs_buffer;
}

static bool measures(const Thread *thread)
{
    return thread == &thread->window->own;
}

static bool runs_script(const Thread *thread)
{
    return measures(thread) && thread->window->group->script.length;
}

void thread_prepare(const Thread *thread)
{
    const Group *group = thread->window->group;
    const Cpu *cpu = thread->cpu;
    Session *session = &thread_state(thread)->session;
    thread_state(thread)->gates_open = false;
    thread_state(thread)->pebs_index = 0;
    session->pmu = &thread->window->core->pmu;
    session->local_gate = group->local_gate;
    session->plain_write = group->plain_write;
    session->primers = group->primers;
    session->primer_count = group->primer_count;
    session->second_thread = cpu && cpu->identity.thread_bits && cpu->identity.apic_id & 1;
    session->debug_store = &memory->debug_store;
    session->pebs_buffer = pebs_buffer;
    session->slot_count = runs_script(thread) ? 0 : thread->slot_count;
    __builtin_memcpy(session->slots, thread->slots, thread->slot_count * sizeof(Slot));
    session->gate_count = session->shown_count = session->watched_count = 0;
    session->journal.transcript.count = 0;
    session->misread = false;
}

bool thread_guard(Thread *thread, void (*work)(void *), void *argument)
{
    bool ended = cpu_guard(thread->cpu, work, argument);
    if (!ended)
        thread->fault = thread->cpu->fault;
    return ended;
}

static uint64_t smi_count(const Thread *thread)
{
    return thread->window->core->traits.smi_count ? rdmsr(MSR_SMI_COUNT) : 0;
}

/* A step that writes a whole register may be a command, which does not read back. */
static void make_step(Session *session, const Step *step)
{
    journal_change(&session->journal, step->msr, step->clear, step->set);
    session->misread |= step->clear != UINT64_MAX && (rdmsr(step->msr) & step->clear) != step->set;
}

/* The gates are not written through the journal, which would be counted. */
static void transcribe(const Session *session, Transcript *transcript)
{
    transcript_copy(transcript, &session->journal.transcript);
    if (!session->slot_count)
        return;
    for (unsigned i = session->gate_count; i--;)
        transcript_add(transcript, ACCESS_WRMSR, session->gates[i].msr, session->gates[i].on);
    transcript_add(transcript, ACCESS_RUN, 0, 0);
    for (unsigned i = 0; i < session->gate_count; i++)
        transcript_add(transcript, ACCESS_WRMSR, session->gates[i].msr, session->gates[i].off);
}

void thread_enter(Thread *thread)
{
    Window *window = thread->window;
    const Group *group = window->group;
    ThreadState *state = thread_state(thread);
    Session *session = &state->session;
    if (measures(thread))
        window->setting.apic_id = apic_id();
    state->smis = smi_count(thread);
    for (const Step *step = group->steps; step < group->steps + group->step_count; step++)
        make_step(session, step);
    if (session->slot_count)
        session->pmu->driver->program(session);
    for (const Step *step = group->steps; step < group->steps + group->step_count; step++)
        session_watch(session, step->msr, step->clear);
    transcribe(session, measures(thread) ? &window->own_accesses : &window->other_accesses);
    if (window->is_control || (!window->handler && !runs_script(thread)))
        return;
    if (overflows_come_to(thread))
        probe_attach(thread->cpu);
    /* On both threads, so that an interrupt that goes to the wrong one is seen. */
    state->lvt = apic_read(APIC_LVT_PERFORMANCE);
    apic_write(APIC_LVT_PERFORMANCE, LVT_NMI);
    thread->cpu->pmi_unmasked = true;
    if (measures(thread) && window->handler)
        overflows_arm(window);
}

static void open_gates(ThreadState *state, unsigned first)
{
    state->gates_open = true;
    for (unsigned i = state->session.gate_count; i-- > first;)
        wrmsr(state->session.gates[i].msr, state->session.gates[i].on);
}

static void close_gates(ThreadState *state, unsigned first)
{
    for (unsigned i = first; i < state->session.gate_count; i++)
        wrmsr(state->session.gates[i].msr, state->session.gates[i].off);
    state->gates_open = false;
}

static void call_window(void *call)
{
    window_call(call);
}

void thread_call(Thread *thread, const Kernel *kernel, uint64_t turns, Gate gate)
{
    ThreadState *state = thread_state(thread);
    thread->cpu->window = (WindowCall){
        .setup = kernel_at(kernel, kernel->setup),
        .open = kernel_at(kernel, kernel->open),
        .body = kernel_at(kernel, kernel->body),
        .close = kernel_at(kernel, kernel->close),
        .turns = turns,
        .on = gate.on,
        .off = gate.off,
        .msr = gate.msr,
        .scratch = state->scratch,
        .shared = memory->shared,
        .user_stack = thread->window->group->ring ? state->user_stack + sizeof state->user_stack : NULL,
    };
    if (!(kernel->flags & KERNEL_CALLS_SYSTEM))
        window_call(&thread->cpu->window);
    else if (!system_calls_guard(thread->cpu, call_window, &thread->cpu->window))
        cpu_pass_fault_on(thread->cpu);
}

static void call_own_kernel(void *argument)
{
    Thread *thread = argument;
    const Window *window = thread->window;
    thread_call(thread, window->group->kernel, window->turns, thread_state(thread)->session.gates[0]);
}

/* The first gate is left to the kernel's own two writes. */
void thread_measure(Thread *thread)
{
    Window *window = thread->window;
    ThreadState *state = thread_state(thread);
    if (runs_script(thread)) {
        script_measure_on(thread, thread->slots);
        return;
    }
    uint64_t start = rdtsc();
    open_gates(state, 1);
    if (!(window->group->kernel->flags & KERNEL_TAKES_TICKS))
        call_own_kernel(thread);
    else if (alarm_guard_with_ticks(thread->cpu, call_own_kernel, thread))
        window->ticks = thread->cpu->ticks_in_ring_3;
    else
        cpu_pass_fault_on(thread->cpu);
    close_gates(state, 1);
    window->duration = rdtsc() - start;
    if (window->handler)
        overflows_await(window);
}

void thread_open(Thread *thread)
{
    open_gates(thread_state(thread), 0);
}

/* The kernel's two writes go to an MSR that nothing depends on. */
void thread_run(Thread *thread, const Kernel *kernel, uint64_t turns)
{
    if (!turns)
        return;
    uint64_t value = rdmsr(MSR_KERNEL_GS_BASE);
    thread_call(thread, kernel, turns, (Gate){MSR_KERNEL_GS_BASE, value, value});
}

void thread_close(Thread *thread)
{
    close_gates(thread_state(thread), 0);
}

static bool may_write_msrs(const Kernel *kernel)
{
    for (uint32_t offset = kernel->body; offset + 2 <= kernel->close; offset++)
        if (load_bytes(kernel_at(kernel, offset), 2) == OPCODE_WRMSR)
            return true;
    return false;
}

/*
 * Closing a gate wipes out what the kernel wrote to it, so such a kernel runs one more turn that nothing
 * closes. An armed counter has to stay stopped for that.
 */
static void rehearse(Thread *thread)
{
    ThreadState *state = thread_state(thread);
    Session *session = &state->session;
    bool open = !thread->slots[0].period;
    if (open)
        open_gates(state, 0);
    thread_run(thread, thread->window->group->kernel, 1);
    if (!open)
        return;
    for (const Gate *gate = session->gates; gate < session->gates + session->gate_count; gate++)
        session->misread |=
            !session_holds(session, gate->on, rdmsr(gate->msr) & ~session->pmu->driver->status_bits);
    close_gates(state, 0);
}

void thread_read(Thread *thread)
{
    ThreadState *state = thread_state(thread);
    const Pmu *pmu = state->session.pmu;
    for (unsigned i = 0; i < state->session.slot_count; i++) {
        const Slot *slot = &thread->slots[i];
        state->finals[i] = pmu->driver->read(pmu, slot);
        thread->counts[i] = pmu_signed(pmu, slot->counter, state->finals[i] - slot->preload);
    }
    if (pmu_has_arch_pebs(pmu) && session_counters(&state->session, true))
        state->pebs_index = rdmsr(MSR_ARCH_PEBS_INDEX);
    const Group *group = thread->window->group;
    if (measures(thread) && group->own_kernel && !group->ring && !runs_script(thread) &&
        may_write_msrs(group->kernel))
        rehearse(thread);
    session_verify(&state->session);
    bool has_smi_slot = measures(thread) && thread->window->counted_smis;
    if (smi_count(thread) != state->smis || (has_smi_slot && thread->counts[thread->slot_count - 1]))
        thread->invalid = INVALID_SMI;
}

static void stop(void *argument)
{
    ThreadState *state = argument;
    if (state->gates_open)
        close_gates(state, 0);
    if (state->session.slot_count)
        state->session.pmu->driver->finish(&state->session);
}

static void undo(void *journal)
{
    journal_undo(journal);
}

void thread_leave(Thread *thread)
{
    Cpu *cpu = thread->cpu;
    ThreadState *state = thread_state(thread);
    cpu_guard(cpu, stop, state);
    if (cpu->pmi_unmasked) {
        cpu->pmi_unmasked = false;
        apic_write(APIC_LVT_PERFORMANCE, state->lvt);
    }
    while (!cpu_guard(cpu, undo, &state->session.journal))
        ;
    if (measures(thread))
        overflows_disarm(thread->window);
    if (overflows_come_to(thread))
        probe_detach(cpu);
}

void thread_park(Thread *thread, Flag *signal, uint32_t value)
{
    thread->cpu->wakes = 0;
    signal_and_park(signal, value, thread->cpu);
}

void thread_wake(Thread *thread)
{
    smp_kick(thread->cpu);
}

bool thread_woke_early(const Thread *thread)
{
    return thread->cpu->wakes;
}
