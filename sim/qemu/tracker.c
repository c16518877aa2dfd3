#include "tracker.h"

#include "adapter.h"
#include "model/board/clock.h"
#include "model/board/run.h"
#include "model/chip/machine.h"
#include "model/core/input.h"
#include "model/records/ibs.h"
#include "model/records/lbr.h"
#include "model/state/faults.h"
#include "outcome.h"
#include "svm.h"
#include "tsc.h"

/* Counting stops after this many instructions with no counter enabled and no PMU access. */
enum { IDLE_INSTRUCTIONS = 1 << 20 };
/* No exception has this error code. */
enum { NOTHING_RAISED = -1 };

static struct machine machine;
static struct adapter_view views[MAX_CPUS];
static bool probed, in_use;
static bool resting; /* nothing is counted, and no fault can stop a processor */
static uint64_t idle;
static uint64_t retired;

static struct run run;        /* the block under way, if any */
static struct span unsettled; /* finished, but not yet told to the model; so are the blocks' noted runs */
static int64_t budget;        /* the weight that may still start before the model is asked again */
static unsigned steps_left;
static bool interrupt_sent;
/* A hypervisor's own code runs, and no counter hears it. It only passes time, in whole blocks. */
static bool unheard;

/* The block under way, if it loops on itself: it may start this many more times at no other cost. */
static struct {
    const struct block *block;
    uint64_t turns_left, turns_granted;
} loop;

static void read_registers(unsigned cpu, struct registers *registers)
{
    registers->rflags = adapter_get(cpu, REG_RFLAGS);
    registers->rip = adapter_get(cpu, REG_RIP);
    /* gdb's order is that of a PEBS record. */
    for (unsigned i = 0; i < LENGTH(registers->general); i++)
        registers->general[i] = adapter_get(cpu, i);
}

static bool read_memory(unsigned cpu, uint64_t address, void *bytes, size_t size)
{
    return (adapter_in_guest(cpu) ? svm_read_guest : adapter_read)(cpu, address, bytes, size);
}

static void interrupt(unsigned cpu, bool masks)
{
    adapter_send_pmi(cpu, masks);
    interrupt_sent = true;
}

static uint32_t signature(unsigned cpu)
{
    return adapter_cpuid(cpu, LEAF_FEATURES, 0).eax;
}

static const struct guest guest = {
    .read = read_memory,
    .write = adapter_write,
    .write_physical = adapter_write_physical,
    .registers = read_registers,
    .tsc = tsc_read,
    .interrupt = interrupt,
    .nmi = adapter_send_nmi,
    .signature = signature,
    .apic_read = adapter_apic_read,
    .apic_write = adapter_apic_write,
    .reset = adapter_request_reset,
    .vector = adapter_get_vector,
};

void tracker_init(const struct config *config, unsigned cpus)
{
    machine_init(&machine, config, &guest, cpus);
}

struct cpu *tracker_cpu(unsigned index)
{
    return &machine.cpus[index];
}

static void step(unsigned instructions)
{
    steps_left = instructions;
    adapter_single_step(instructions);
}

void tracker_reset(void)
{
    if (in_use) {
        step(0);
        tsc_follow(NULL);
    }
    in_use = unheard = false;
    run.block = loop.block = NULL;
    block_add_runs(&unsettled.activity);
    unsettled = (struct span){0};
    budget = 0;
    machine_reset(&machine);
}

static void settle(void)
{
    block_add_runs(&unsettled.activity);
    uint64_t instructions = unsettled.activity.of[SIGNAL_INSTRUCTIONS];

    budget = 0;
    unheard = false;
    if (!unsettled.activity.of[SIGNAL_TICKS])
        return;
    machine_retire(&machine, &unsettled);
    unsettled.activity = (struct activity){0};
    unsettled.fused = NULL;
    idle += instructions;
    retired += instructions;
}

uint64_t tracker_retired(void)
{
    return retired;
}

static void record_branch(uint64_t to, bool same_ring, uint64_t times)
{
    struct cpu *cpu = &machine.cpus[run.cpu];
    const struct instruction *last = block_last(run.block);
    uint64_t end = run.start + run.block->size;
    enum signal kind = last->flow == FLOW_CONDITIONAL ? SIGNAL_TAKEN_BACKWARD : last->branch;
    bool user = kind == SIGNAL_FAR && !same_ring ? adapter_in_user_mode(run.cpu) : cpu->user;

    lbr_record(cpu, (struct branch){kind, end - last->length, to, user, to == end}, times);
}

static void end_loop(void)
{
    if (!loop.block)
        return;
    uint64_t turns = loop.turns_granted - loop.turns_left;
    block_note_runs(loop.block, true, turns);
    if (lbr_is_on(&machine.cpus[run.cpu]))
        record_branch(run.start, true, turns);
    budget -= (int64_t)(turns * loop.block->weight);
    loop.block = NULL;
}

/* Returns false if the processor may have changed ring, or left its guest. */
static bool finish_run(void)
{
    if (!run.block)
        return false;
    const struct adapter_view *view = &views[run.cpu];
    end_loop();
    uint64_t target = 0;
    bool same_ring =
        outcome_add(&run, *view->rip, *view->error_code != NOTHING_RAISED, &unsettled.activity, &target);
    if (target && lbr_is_on(&machine.cpus[run.cpu]))
        record_branch(target, same_ring, 1);
    unsettled.last_ip = run.start + run.block->size - block_last(run.block)->length;
    run.block = NULL;
    return same_ring;
}

static void start_run(unsigned cpu, const struct block *block)
{
    run = (struct run){block, cpu, *views[cpu].rip, machine.cpus[cpu].in_guest,
                       machine.config.injected[FAULT_COUNTED_INTERRUPTS]};
    *views[cpu].error_code = NOTHING_RAISED;
    budget -= (int64_t)block->weight;
    if (steps_left)
        step(steps_left - 1);
    if (block->loops && budget > 0) {
        loop.block = block;
        loop.turns_left = loop.turns_granted = budget / block->weight;
    }
}

static _Noreturn void restart_block(unsigned cpu, uintptr_t host_pc)
{
    adapter_synchronize(cpu, host_pc);
    adapter_leave(cpu);
}

static void note_mode(struct cpu *cpu)
{
    cpu->user = adapter_in_user_mode(cpu->index);
    cpu->in_guest = adapter_in_guest(cpu->index);
    if (cpu_is_amd(cpu))
        cpu->amd.svm_is_on = cpu->in_guest || svm_is_on(cpu->index);
}

static bool is_in_noted_mode(const struct cpu *cpu)
{
    return cpu->user == adapter_in_user_mode(cpu->index) && cpu->in_guest == adapter_in_guest(cpu->index);
}

static bool hears_host(const struct input *input)
{
    return input_is_open(input) && !input->guest_only;
}

static bool is_unheard(const struct cpu *runner)
{
    if (runner->in_guest || !svm_has_run() || machine.config.totals)
        return false;
    for (const struct cpu *cpu = machine.cpus; cpu < machine.cpus + machine.count; cpu++)
        if (cpu->pmi.pending || lbr_is_on(cpu) || ibs_is_on(cpu) ||
            cpu->type->pmu->any_input(cpu, hears_host))
            return false;
    return true;
}

static void pass_time(const struct block *block)
{
    unsettled.activity.of[SIGNAL_INSTRUCTIONS] += block->count;
    unsettled.activity.of[SIGNAL_TICKS] += block->ticks;
    budget -= (int64_t)block->weight;
}

/* Settles, and sets the next budget. Returns false if counting has stopped. */
static bool plan(struct cpu *cpu, const struct block *block, uintptr_t host_pc)
{
    interrupt_sent = false;
    tsc_idle(false);
    settle();
    cpu->active = true;
    cpu->halting = 0;
    note_mode(cpu);
    unsettled.runner = cpu;
    if (interrupt_sent) {
        step(0);
        restart_block(cpu->index, host_pc);
    }
    if (idle >= IDLE_INSTRUCTIONS) {
        idle = 0;
        in_use = machine.config.totals || machine_is_busy(&machine);
        if (!in_use) {
            step(0);
            tsc_follow(NULL);
            return false;
        }
    }

    struct activity room = machine_room(&machine, cpu);
    if (block->count > 1 && !block_fits(block, &room)) {
        step(block->count);
        restart_block(cpu->index, host_pc);
    }
    uint64_t least = IDLE_INSTRUCTIONS;
    for (unsigned s = 0; s < SIGNALS; s++)
        least = smaller(least, room.of[s]);
    budget = (int64_t)least;
    unheard = !steps_left && is_unheard(cpu);
    return true;
}

/* `first` has just run, and its branch is next. Settles all before it, so that the pair is a span of its own.
 */
static void open_pair(const struct instruction *first)
{
    static struct activity part;

    part = (struct activity){0};
    decode_retire(first, false, &part);
    activity_remove(&unsettled.activity, &part);
    settle();
    unsettled.activity = part;
    unsettled.fused = &part;
}

static void count_block(unsigned index, const struct block *block, uintptr_t host_pc)
{
    struct cpu *cpu = &machine.cpus[index];
    const struct block *previous = run.block;
    bool same_ring = finish_run();
    bool same_span = !unheard && unsettled.runner == cpu && (same_ring || is_in_noted_mode(cpu));

    if (!same_span || budget < (int64_t)block->weight) {
        if (same_span && same_ring &&
            fusion_joins(cpu->type->fusion, block_last(previous), block->instructions))
            open_pair(block_last(previous));
        else if (!plan(cpu, block, host_pc))
            return;
    }
    if (unheard)
        pass_time(block);
    else
        start_run(index, block);
}

static void probe(unsigned cpu, uintptr_t host_pc)
{
    adapter_probe(cpu, host_pc);
    for (unsigned i = 0; i < machine.count; i++)
        views[i] = adapter_view(i);
    probed = true;
}

static __attribute__((noinline)) void enter_slowly(const struct block *block, uintptr_t host_pc)
{
    unsigned cpu = adapter_runner_has_changed() ? adapter_find_runner() : adapter_runner.index;
    const bool *injected = machine.config.injected;

    if (!probed)
        probe(cpu, host_pc);
    /* A SIPI starts a processor at offset 0 of a segment. */
    if (*views[cpu].rip == 0)
        machine_start(&machine.cpus[cpu]);
    if (machine.cpus[cpu].stopped)
        adapter_yield(cpu, host_pc);
    if (in_use) {
        count_block(cpu, block, host_pc);
        return;
    }
    machine.cpus[cpu].active = true;
    resting = !injected[FAULT_DEAF_CPU] && !injected[FAULT_HANG] && !injected[FAULT_RESET];
}

/* Nearly every call takes one of the first three ways, which need no stack frame. */
void tracker_enter(unsigned unreliable_index, void *data)
{
    bool same_cpu = !adapter_runner_has_changed();

    (void)unreliable_index;
    if (__builtin_expect(data == loop.block && same_cpu && loop.turns_left, true))
        loop.turns_left--;
    else if (resting && same_cpu)
        machine.cpus[adapter_runner.index].active = true;
    else if (unheard && same_cpu && budget >= (int64_t)((const struct block *)data)->weight)
        pass_time(data);
    else
        enter_slowly(data, (uintptr_t)__builtin_return_address(0));
}

void tracker_forget_blocks(void)
{
    finish_run();
    block_add_runs(&unsettled.activity);
}

void tracker_stop_at(uint64_t rip)
{
    if (unheard)
        settle();
    if (!run.block)
        return;
    end_loop();
    block_add_prefix(run.block, smaller(rip - run.start, run.block->size), &unsettled.activity);
    run.block = NULL;
    settle();
}

void tracker_halt(unsigned cpu)
{
    bool all = in_use;

    cpu_halt(&machine.cpus[cpu]);
    for (unsigned i = 0; i < machine.count; i++)
        all &= cpu_has_halted(&machine.cpus[i]);
    tsc_idle(all);
}

void tracker_note(enum signal signal)
{
    unsettled.activity.of[signal] += in_use;
}

void tracker_access(unsigned unreliable_index, uint32_t access, uint64_t address, void *unused)
{
    (void)unreliable_index;
    (void)unused;
    if (run.block)
        history_access(address, BIT(qemu_plugin_mem_size_shift(access)), qemu_plugin_mem_is_store(access),
                       &unsettled.activity);
}

void tracker_use_pmu(unsigned cpu)
{
    idle = 0;
    if (in_use)
        return;
    in_use = true;
    resting = false;
    note_mode(&machine.cpus[cpu]);
    tsc_follow(&machine.clock);
}

void tracker_retire(unsigned cpu, const struct instruction *instruction, uint64_t rip)
{
    if (!in_use)
        return;
    unsettled.runner = &machine.cpus[cpu];
    unsettled.last_ip = rip;
    decode_retire(instruction, false, &unsettled.activity);
    settle();
}
