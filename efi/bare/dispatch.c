/* A window on the bare machine, as the boot processor runs it, whether or not it is one of the two threads.
 */
#include "efi/bare/cores.h"
#include "efi/bare/foreign.h"
#include "efi/bare/overflows.h"
#include "efi/bare/thread.h"
#include "efi/pmu/arch_pebs.h"
#include "efi/x86/smp.h"
#include "runner/cpu/tsc.h"
#include "runner/machine.h"

/* For asm/window.asm, since reading CR4 can leave a guest. */
bool xsave_is_on;

Text machine_adapt_group(const Core *core, Group *group, Text fields, unsigned index)
{
    (void)core, (void)group, (void)index;
    return fields;
}

/* No source says what a record leaves in the counter if it has no reload value, so no handler reloads. */
static bool suits_arch_pebs(const Window *window)
{
    for (const Slot *slot = window->own.slots; slot < window->own.slots + window->own.slot_count; slot++)
        if (slot->pebs &&
            (!thread_pebs_buffer() || window->handler || slot->period > ARCH_PEBS_LONGEST_PERIOD))
            return false;
    return true;
}

bool machine_can_run(const Window *window, const char **objection)
{
    const Pmu *pmu = &window->core->pmu;
    const Thread *threads[] = {&window->own, &window->other};
    uint64_t used[2] = {0};
    const Traits *traits = &window->core->traits;
    /* Nothing is known of what a sibling that did not start is doing. */
    if (!traits->smt && !traits->no_smt && traits->any_thread &&
        thread_event_bits(&window->own) & SELECT_ANY_THREAD) {
        *objection = "smt";
        return false;
    }
    /* Records of an event that follows time can be judged only by where each one fell. */
    if (pmu->pebs_is_basic && window->own.slots[0].pebs && window->group->counts >= KERNEL_QUANTITIES) {
        *objection = "feature";
        return false;
    }
    if (pmu_has_arch_pebs(pmu) && !suits_arch_pebs(window)) {
        *objection = "debug-store";
        return false;
    }
    for (size_t i = 0; i < LENGTH(threads); i++) {
        uint64_t *counters = &used[pmu->family->shared ? 0 : i];
        for (const Slot *slot = threads[i]->slots; slot < threads[i]->slots + threads[i]->slot_count;
             slot++) {
            if (!pmu->driver->can_count(pmu, slot) || *counters & BIT(slot->counter))
                return false;
            if (window->group->plain_write && pmu->no_plain_write & BIT(slot->counter))
                return false;
            *counters |= BIT(slot->counter);
        }
    }
    return true;
}

uint64_t machine_fit_turns(const Window *window)
{
    return window->turns;
}

Fault machine_run_tries(void (*tries)(void *), void *argument)
{
    xsave_is_on = boot_cpu()->identity.xsave_states;
    cpu_enter(boot_cpu());
    Fault fault = cpu_guard(boot_cpu(), tries, argument) ? (Fault){0} : boot_cpu()->fault;
    cpu_leave();
    cores_log_restarts();
    return fault;
}

static void load_periods(Window *window)
{
    const Pmu *pmu = &window->core->pmu;
    bool has_store = pmu->pebs_counters && !pmu_has_arch_pebs(pmu);
    for (unsigned i = 0; i < window->own.slot_count; i++) {
        Slot *slot = &window->own.slots[i];
        if (slot->period)
            slot->preload =
                pmu_preload(pmu, slot->counter, i ? slot->period : overflows_first_period(window));
        if (slot->pebs && has_store)
            pebs_set_reset(thread_debug_store(), pmu, slot->counter,
                           !i && window->handler ? 0 : slot->preload);
    }
    if (has_store)
        pebs_start(thread_debug_store(), pmu, window->group->reload == RELOAD_HANDLER);
}

static void add_witness(Window *window)
{
    const Pmu *pmu = &window->core->pmu;
    const Thread *own = &window->own, *other = &window->other;
    Slot taken[2 * MAX_SLOTS];
    unsigned count = other->slot_count;
    __builtin_memcpy(taken, other->slots, count * sizeof(Slot));
    /* Even where each thread has its own counters, one can leak into its namesake (BJ122). */
    for (unsigned i = 0; i < own->slot_count; i++)
        if (pmu->family->shared || own->slots[i].counter < FIRST_FIXED)
            taken[count++] = own->slots[i];
    Slot slot = pmu->driver->witness(pmu, taken, count);
    if (slot.counter == NO_COUNTER)
        return;
    window->witness = pmu->family->shared ? &window->own : &window->other;
    window->witness->slots[window->witness->slot_count++] = slot;
}

/* As the last slot, its gate opens first and closes last. */
static void add_smi_counter(Window *window)
{
    const Pmu *pmu = &window->core->pmu;
    Thread *own = &window->own;
    Slot slot = pmu->driver->smi_counter(pmu, own->slots, own->slot_count);
    window->counted_smis = slot.counter != NO_COUNTER;
    if (window->counted_smis)
        own->slots[own->slot_count++] = slot;
}

typedef struct {
    Thread *thread;
    ThreadJob job;
} Assignment;

static void run_assignment(Cpu *cpu, void *argument)
{
    const Assignment *assignment = argument;
    (void)cpu;
    assignment->job(assignment->thread->window);
}

static void leave(Cpu *cpu, void *thread)
{
    (void)cpu;
    thread_leave(thread);
}

/* INIT leaves the counters as they are, so a processor that was started again still has to undo its writes.
 */
static bool finish_assignment(Thread *thread)
{
    if (smp_join(thread->cpu, 2 * window_timeout(thread->window)))
        return true;
    smp_run(thread->cpu, boot_cpu(), leave, thread, SECOND);
    return false;
}

static bool run_assignments(Assignment *assignments, size_t count)
{
    Cpu *boot = boot_cpu();
    bool answered = true, posted[2] = {0};
    for (size_t i = 0; i < count; i++) {
        Cpu *cpu = assignments[i].thread->cpu;
        if (!cpu->started)
            return false;
        cpu->foreign_nmis = cpu->stray_pmis = 0;
    }
    for (size_t i = count; i--;)
        posted[i] = assignments[i].thread->cpu != boot &&
                    smp_post(assignments[i].thread->cpu, run_assignment, &assignments[i]);
    for (size_t i = count; i--;)
        if (assignments[i].thread->cpu == boot)
            run_assignment(boot, &assignments[i]);
    for (size_t i = count; i--;)
        if (assignments[i].thread->cpu != boot)
            answered &= posted[i] && finish_assignment(assignments[i].thread);
    return answered;
}

static void collect_records(Window *window)
{
    const Pmu *pmu = &window->core->pmu;
    if (!pmu_has_arch_pebs(pmu)) {
        window->record_count = pebs_count(thread_debug_store(), pmu);
        for (unsigned i = 0; i < window->record_count; i++)
            window->records[i] = pebs_record(thread_debug_store(), pmu, i);
        return;
    }
    uint64_t index = thread_state(&window->own)->pebs_index;
    window->record_count = arch_pebs_read(thread_pebs_buffer(), index, window->records);
    /* Padding can fill the buffer sooner than the number of records shows. */
    if (arch_pebs_is_full(index) && window->record_count < MAX_PEBS_RECORDS && !window->own.invalid)
        window->own.invalid = INVALID_FULL;
}

static void collect(Window *window)
{
    const Session *session = &thread_state(&window->own)->session;
    window->setting.known = session->shown_count || window->group->script.length;
    window->setting.register_count = session->shown_count;
    __builtin_memcpy(window->setting.registers, session->shown, sizeof session->shown);
    window->record_count = 0;
    if (window->own.slots[0].pebs)
        collect_records(window);

    bool foreign = !overflows_collect(window), misread = false;
    const Thread *threads[] = {&window->own, &window->other};
    for (size_t i = 0; i < LENGTH(threads) && threads[i]->cpu; i++) {
        window->stray_pmis += threads[i]->cpu->stray_pmis;
        foreign |= threads[i]->cpu->foreign_nmis != 0;
        misread |= thread_state(threads[i])->session.misread;
    }
    if (foreign)
        foreign_note(window);
    if (!window->own.invalid && !window->other.invalid)
        window->own.invalid = foreign ? INVALID_NMI : misread ? INVALID_READBACK : VALID;
}

static Assignment jobs[2];

static bool run_once(Window *window)
{
    bool is_script = window->group->script.length; /* which may use any of the thread's counters */
    load_periods(window);
    if (window->other.cpu && window->sibling_state == SIBLING_HALT && window->group->witness &&
        !(is_script && window->core->pmu.family->shared))
        add_witness(window);
    if (window->core->smi_event && !is_script)
        add_smi_counter(window);
    thread_prepare(&window->own);
    thread_prepare(&window->other);
    bool answered = run_assignments(jobs, window->other.cpu ? 2 : 1);
    collect(window);
    return answered;
}

bool machine_run_window(Window *window, ThreadJob own, ThreadJob other)
{
    jobs[0] = (Assignment){&window->own, own};
    jobs[1] = (Assignment){&window->other, other};
    bool counts_any_nmi =
        window->group->script.length || (window->handler && !window->core->pmu.driver->masks_lvt);
    return counts_any_nmi ? foreign_screen(window, run_once) : run_once(window);
}
