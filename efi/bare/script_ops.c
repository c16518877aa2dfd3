#include "efi/bare/script_ops.h"

#include "efi/bare/branches.h"
#include "efi/bare/thread.h"
#include "efi/pmu/arch_pebs.h"
#include "efi/x86/apic.h"
#include "efi/x86/instructions.h"
#include "efi/x86/registers.h"
#include "runner/cpu/counter_bits.h"
#include "runner/cpu/tsc.h"
#include "runner/machine.h"
#include "runner/window/late.h"

/* Core 2 can hang on a buffer of more than a page. */
#define PEBS_ROOM 3600
/* Branch records frozen, counters frozen, and either kind of PEBS buffer. */
#define OTHER_STATUS (BIT(58) | BIT(59) | BIT(62) | STATUS_ARCH_PEBS_THRESHOLD)
/* In place of an MSR, for a run that opens and closes nothing. */
#define NO_GATE 0
/* Transactions use this counter (SKL179). */
#define TSX_COUNTER 3

typedef struct {
    Thread *thread;
    Opcode code;
    const uint64_t *arguments;
    uint64_t result;
    uint64_t awaited;
    bool takes_nmis; /* every NMI is taken for an overflow's */
    bool uses_lvt;
    bool may_interrupt; /* it has set a counter to */
    ScriptObstacle obstacle;
} Request;

static void remember(Journal *journal, uint32_t msr, uint64_t old)
{
    for (unsigned i = 0; i < journal->count; i++)
        if (journal->old[i].msr == msr)
            return;
    if (journal->count == MAX_JOURNAL_ENTRIES)
        __builtin_trap();
    journal->old[journal->count++] = (Register){msr, old};
}

static void note(const Thread *thread, AccessKind kind, uint64_t number, uint64_t value)
{
    transcript_add(&thread->window->own_accesses, kind, number, value);
}

static void read_register(void *argument)
{
    Register *wanted = argument;
    wanted->value = rdmsr(wanted->msr);
}

static uint64_t firmwares_bits(const Thread *thread, uint32_t msr)
{
    const Pmu *pmu = &thread->window->core->pmu;
    return counter_bits(pmu, pmu->busy, msr);
}

/* The value, with the fields of the firmware's counters as they are. */
static uint64_t beside_firmware(const Thread *thread, uint32_t msr, uint64_t value)
{
    uint64_t kept = counter_is_status(&thread->window->core->pmu, msr) ? 0 : firmwares_bits(thread, msr);
    return kept ? value | (rdmsr(msr) & kept) : value;
}

/* A register that cannot be read is a command, and has nothing to put back. */
static void write_undoably(const Thread *thread, uint32_t msr, uint64_t value)
{
    Register old = {msr, 0};
    bool readable = cpu_guard(thread->cpu, read_register, &old);
    note(thread, ACCESS_WRMSR, msr, value);
    wrmsr(msr, value);
    if (readable)
        remember(&thread_state(thread)->session.journal, msr, old.value);
}

/* Like Linux's intel_tfa_commit_scheduling, it stops transactions before it touches their counter. */
static void write_register(const Thread *thread, uint32_t msr, uint64_t value)
{
    const Pmu *pmu = &thread->window->core->pmu;
    if (pmu->identity.force_abort && counter_bits(pmu, BIT(TSX_COUNTER), msr) == UINT64_MAX)
        write_undoably(thread, MSR_FORCE_ABORT, rdmsr(MSR_FORCE_ABORT) | ABORT_TRANSACTIONS);
    write_undoably(thread, msr, beside_firmware(thread, msr, value));
}

/* thread_leave puts the entry back. A control leaves it masked. */
static void write_lvt(const Thread *thread, uint32_t value)
{
    if (!thread->window->is_control)
        apic_write(APIC_LVT_PERFORMANCE, value);
}

/* The kernel's own two writes set the register and put it back. */
static void run(Thread *thread, uint64_t turns, uint32_t msr, uint64_t value)
{
    const Kernel *kernel = thread->window->group->kernel;
    if (msr == NO_GATE || !turns) {
        note(thread, ACCESS_RUN, 0, 0);
        thread_run(thread, kernel, turns);
        return;
    }
    uint64_t closed = rdmsr(msr);
    write_register(thread, msr, closed);
    Gate gate = {msr, beside_firmware(thread, msr, value), closed};
    note(thread, ACCESS_WRMSR, msr, gate.on);
    note(thread, ACCESS_RUN, 0, 0);
    thread_call(thread, kernel, turns, gate);
    note(thread, ACCESS_WRMSR, msr, gate.off);
}

static uint64_t interrupts(const Request *request)
{
    const Cpu *cpu = request->thread->cpu;
    return cpu->stray_pmis + (request->takes_nmis ? cpu->foreign_nmis : 0);
}

static bool have_come(void *argument)
{
    const Request *request = argument;
    return interrupts(request) >= request->awaited;
}

/*
 * After those that are awaited, one more gets the time to come. The LVT entry's mask tells an overflow's NMI
 * from others, unless the script is testing that very mask.
 */
static uint64_t await_interrupts(Request *request, uint64_t awaited)
{
    Window *window = request->thread->window;
    bool masks_lvt = window->core->pmu.driver->masks_lvt;
    request->takes_nmis = !window->is_control && (!masks_lvt || request->uses_lvt);
    request->awaited = awaited;
    if (awaited && !window->is_control)
        late_wait(window, have_come, request);
    outlast_skid();
    tsc_delay(SETTLING_TIME);
    uint64_t count = interrupts(request);
    window->ambiguous_nmis |= count > awaited || (masks_lvt && request->thread->cpu->foreign_nmis);
    return count;
}

static uint64_t read_cr4(void)
{
    uint64_t cr4;
    READ_REGISTER(cr4, cr4);
    return cr4;
}

static uint64_t ask_branches(Opcode code, const uint64_t *arguments)
{
    Branch branches[MAX_BRANCHES];
    unsigned count = branches_read(branches), same = 0;
    for (unsigned i = 0; i < count; i++)
        same += branches[i].from == arguments[0] && branches[i].to == arguments[1];
    if (code == OP_BRANCHES || code == OP_RECORDED)
        return code == OP_BRANCHES ? count : same;
    if (arguments[0] >= count)
        return 0;
    return code == OP_BRANCH_FROM ? branches[arguments[0]].from : branches[arguments[0]].to;
}

static uint64_t step_address(const Kernel *kernel, uint64_t step)
{
    if (step >= kernel->steps)
        __builtin_trap();
    return (uintptr_t)kernel + load_bytes(kernel_at(kernel, kernel->map + 2 * step), 2);
}

static uint64_t read_counter(uint32_t index)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
    return (uint64_t)high << 32 | low;
}

static uint64_t cpuid_register(const uint64_t *arguments)
{
    uint32_t leaf = arguments[0];
    Leaf answer = leaf <= cpuid(leaf & 0xc0000000, 0).eax ? cpuid(leaf, arguments[1]) : (Leaf){0};
    return (const uint32_t[]){answer.eax, answer.ebx, answer.ecx, answer.edx}[arguments[2] % 4];
}

static uint64_t answer(Request *request)
{
    const uint64_t *arguments = request->arguments;
    switch (request->code) {
    case OP_RDMSR:
        return rdmsr(arguments[0]) & ~firmwares_bits(request->thread, arguments[0]);
    case OP_RDPMC:
        return read_counter(arguments[0]);
    case OP_CPUID:
        return cpuid_register(arguments);
    case OP_LOAD:
        return *(const volatile uint64_t *)arguments[0];
    case OP_TSC:
        return rdtsc();
    case OP_STEP:
        return step_address(request->thread->window->group->kernel, arguments[0]);
    case OP_INTERRUPTS:
        return await_interrupts(request, arguments[0]);
    case OP_READ_LVT:
        return apic_read(APIC_LVT_PERFORMANCE);
    case OP_READ_CR4:
        return read_cr4();
    default:
        return ask_branches(request->code, arguments);
    }
}

static void perform(void *argument)
{
    Request *request = argument;
    const uint64_t *arguments = request->arguments;
    request->uses_lvt |= request->code == OP_READ_LVT || request->code == OP_WRITE_LVT;
    if (request->code == OP_WRMSR)
        write_register(request->thread, arguments[0], arguments[1]);
    else if (request->code == OP_STORE)
        *(volatile uint64_t *)arguments[0] = arguments[1];
    else if (request->code == OP_RUN)
        run(request->thread, arguments[2], arguments[0], arguments[1]);
    else if (request->code == OP_CLEAR_BRANCHES)
        branches_clear();
    else if (request->code == OP_WRITE_LVT)
        write_lvt(request->thread, arguments[0]);
    else if (request->code == OP_WRITE_CR4)
        WRITE_REGISTER(cr4, arguments[0]);
    else
        request->result = answer(request);
}

/* In a register that counters share, the script may write 0 to the firmware's bits, which it reads as 0. */
static bool needs_busy_counter(const Thread *thread, Opcode code, const uint64_t *arguments)
{
    uint64_t bits = firmwares_bits(thread, arguments[0]);
    return bits == UINT64_MAX || (code != OP_RDMSR && arguments[1] & bits);
}

static ScriptObstacle find_obstacle(const Thread *thread, Opcode code, const uint64_t *arguments)
{
    bool accesses = code == OP_RDMSR || code == OP_WRMSR || code == OP_RUN;
    if (accesses && pmu_has_arch_pebs(&thread->window->core->pmu) &&
        (arguments[0] == MSR_PEBS_ENABLE || arguments[0] == MSR_PEBS_CONTENT))
        return NEEDS_DEBUG_STORE;
    return accesses && needs_busy_counter(thread, code, arguments) ? NEEDS_BUSY_COUNTER : NO_OBSTACLE;
}

static bool sets_interrupt(const Thread *thread, Opcode code, const uint64_t *arguments)
{
    const Pmu *pmu = &thread->window->core->pmu;
    /* The search through the counters comes last, as it would delay every step of a script. */
    return (code == OP_WRMSR || code == OP_RUN) && arguments[1] & SELECT_INTERRUPT &&
           counter_bits(pmu, pmu->counters, arguments[0]) == UINT64_MAX;
}

static bool only_reads(Opcode code)
{
    return code == OP_RDMSR || code == OP_CPUID || code == OP_STEP || code == OP_READ_LVT ||
           code == OP_READ_CR4;
}

/* MSR writes and runs are noted where they are made. Reads that need no register are left out. */
static void note_request(const Request *request, bool ended)
{
    static const struct {
        Opcode code;
        AccessKind kind;
        bool has_number, writes;
    } noted[] = {
        {OP_RDMSR, ACCESS_RDMSR, true, false},
        {OP_RDPMC, ACCESS_RDPMC, true, false},
        {OP_LOAD, ACCESS_LOAD, true, false},
        {OP_STORE, ACCESS_STORE, true, true},
        {OP_READ_LVT, ACCESS_READ_LVT, false, false},
        {OP_WRITE_LVT, ACCESS_WRITE_LVT, false, true},
        {OP_WRITE_CR4, ACCESS_WRITE_CR4, false, true},
        {OP_INTERRUPTS, ACCESS_INTERRUPTS, true, false},
        {OP_CLEAR_BRANCHES, ACCESS_CLEAR_BRANCHES, false, false},
    };
    const uint64_t *arguments = request->arguments;
    for (size_t i = 0; i < LENGTH(noted); i++)
        if (noted[i].code == request->code)
            note(request->thread, noted[i].kind, noted[i].has_number ? arguments[0] : 0,
                 noted[i].writes ? arguments[noted[i].has_number] : request->result);
    if (!ended)
        note(request->thread, ACCESS_FAULT, 0, 0);
}

static unsigned ask(void *context, Opcode code, const uint64_t *arguments, uint64_t *result)
{
    Request *request = context;
    Cpu *cpu = request->thread->cpu;
    if (!request->obstacle)
        request->obstacle = find_obstacle(request->thread, code, arguments);
    if (request->obstacle || (request->thread->window->group->is_rehearsal && !only_reads(code)))
        return 0;
    request->may_interrupt |= sets_interrupt(request->thread, code, arguments);
    request->code = code;
    request->arguments = arguments;
    request->result = 0;
    bool ended = cpu_guard(cpu, perform, request);
    note_request(request, ended);
    *result = request->result;
    return ended ? 0 : cpu->fault.vector + 1;
}

static void clear_status(const Pmu *pmu, const CounterMsrs *msrs)
{
    uint64_t set = msrs->status ? rdmsr(msrs->status) & ((pmu->counters & ~pmu->busy) | OTHER_STATUS) : 0;
    if (set)
        wrmsr(msrs->status_reset, set);
}

/* The script's `store`. */
static void *empty_store(const Pmu *pmu)
{
    if (pmu_has_arch_pebs(pmu) && thread_pebs_buffer())
        return __builtin_memset(thread_pebs_buffer(), 0, PEBS_ROOM);
    DebugStore *store = thread_debug_store();
    __builtin_memset(store, 0, offsetof(DebugStore, records) + PEBS_ROOM);
    store->base = store->index = (uintptr_t)store->records;
    store->maximum = store->base + PEBS_ROOM;
    store->threshold = store->maximum + PEBS_ROOM;
    return store;
}

/* The script starts with its counter at 0, enabled globally but not by itself, and with no status bit set. */
static CounterMsrs set_up(Thread *thread, const Slot *slot)
{
    Session *session = &thread_state(thread)->session;
    const Pmu *pmu = session->pmu;
    if (!pmu->driver->locate)
        return (CounterMsrs){0};
    CounterMsrs msrs = pmu->driver->locate(pmu, slot);
    pmu->driver->program(session);
    transcript_copy(&thread->window->own_accesses, &session->journal.transcript);
    write_register(thread, msrs.select, 0);
    write_register(thread, msrs.count, 0);
    clear_status(pmu, &msrs);
    if (msrs.global)
        write_register(thread, msrs.global, BIT(slot->counter));
    return msrs;
}

/* The lowest general counter but this one, and if possible a free one. */
static uint64_t other_counter(const Pmu *pmu, unsigned counter)
{
    uint64_t others = LOW_BITS(FIRST_FIXED) & ~BIT(counter), free = others & pmu->counters & ~pmu->busy;
    return __builtin_ctzll(free ? free : others);
}

void script_measure_on(Thread *thread, const Slot *slot)
{
    Window *window = thread->window;
    ThreadState *state = thread_state(thread);
    const Pmu *pmu = &window->core->pmu;
    CounterMsrs msrs = set_up(thread, slot);
    /* In the order of host/pmuvet/plan/scripts.py. */
    uint64_t variables[SCRIPT_VARIABLES] = {
        slot->counter,
        msrs.count,
        msrs.select,
        msrs.on,
        window->is_control ? 0 : msrs.interrupt,
        pmu_counter_mask(pmu, slot->counter),
        slot->event,
        window->turns,
        window->point->at[AXIS_PERIOD],
        pmu->identity.pmu_version,
        pmu->counters & ~pmu->busy,
        (uintptr_t)state->scratch,
        (uintptr_t)empty_store(pmu),
        pmu->pebs_format,
        other_counter(pmu, slot->counter),
    };
    Request request = {.thread = thread};
    uint64_t cr4 = read_cr4();
    bool is_rehearsal = window->group->is_rehearsal;
    window->script = script_run(window->group->script, variables, is_rehearsal, ask, &request);
    /* Past its rehearsal, the script can get there only by a value that it has measured. */
    if (request.obstacle) {
        window->script = (ScriptResult){.line = is_rehearsal ? request.obstacle : 0};
        state->session.misread |= !is_rehearsal;
    }
    if (read_cr4() != cr4)
        WRITE_REGISTER(cr4, cr4);

    uint32_t gate = msrs.global ? msrs.global : msrs.select;
    if (gate)
        wrmsr(gate, beside_firmware(thread, gate, 0));
    clear_status(pmu, &msrs);
    /*
     * Where nothing tells an overflow's NMI from another, a script that ends early has not yet counted its
     * own. Where the mask does, a chip that fails to set it spoils this try, but is no evidence against later
     * ones.
     */
    bool may_be_own = request.may_interrupt && !window->is_control;
    if (may_be_own && pmu->driver->masks_lvt && !request.takes_nmis && thread->cpu->foreign_nmis)
        window->own.invalid = INVALID_NMI;
    if (may_be_own || request.takes_nmis)
        thread->cpu->foreign_nmis = 0;
    thread->cpu->stray_pmis = 0;
}
