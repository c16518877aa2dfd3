#include "emulate.h"

#include "adapter.h"
#include "model/chip/msr.h"
#include "model/core/erratum.h"
#include "svm.h"
#include "tracker.h"
#include "tsc.h"

#define MSR_TSC     0x10U
#define MSR_TSC_AUX 0xc0000103U

#define CR4_TSC_DISABLE BIT(2)
#define CR4_USER_RDPMC  BIT(8)

#define X87_EXCEPTIONS BITS(5, 0)

#define LEAF_EXTENDED_FEATURES 0x80000001U
#define EDX_RDTSCP             BIT(27)

/* One execution of an instruction. */
struct call {
    struct cpu *cpu;
    const struct instruction *instruction;
    uintptr_t host_pc;
    uint64_t rip;
};

static uint32_t tsc_aux[MAX_CPUS];

static uint32_t get(const struct call *call, enum reg reg)
{
    return adapter_get(call->cpu->index, reg);
}

static void set(const struct call *call, enum reg reg, uint32_t value)
{
    adapter_set(call->cpu->index, reg, value);
}

static bool is_privileged(const struct call *call)
{
    return !adapter_in_user_mode(call->cpu->index);
}

static bool may_read_tsc(const struct call *call)
{
    return is_privileged(call) || !(get(call, REG_CR4) & CR4_TSC_DISABLE);
}

static bool may_read_counters(const struct call *call)
{
    return is_privileged(call) || get(call, REG_CR4) & CR4_USER_RDPMC;
}

/* After this the block cannot go on, since RIP is no longer what the translated code takes it for. */
static void take_over(struct call *call)
{
    adapter_synchronize(call->cpu->index, call->host_pc);
    call->rip = adapter_get(call->cpu->index, REG_RIP);
    tracker_stop_at(call->rip);
}

static void require(const struct call *call, bool condition)
{
    if (!condition)
        adapter_raise_gp(call->cpu->index, call->host_pc);
}

static void retire(const struct call *call)
{
    adapter_set(call->cpu->index, REG_RIP, call->rip + call->instruction->length);
    tracker_retire(call->cpu->index, call->instruction, call->rip);
}

static _Noreturn void finish(const struct call *call, uint64_t edx_eax)
{
    set(call, REG_RAX, edx_eax);
    set(call, REG_RDX, edx_eax >> 32);
    retire(call);
    adapter_leave(call->cpu->index);
}

static void run_cpuid(struct call *call)
{
    uint32_t leaf = get(call, REG_RAX), subleaf = get(call, REG_RCX);
    struct cpuid answer = adapter_cpuid(call->cpu->index, leaf, subleaf);

    take_over(call);
    cpuid_patch(call->cpu, leaf, subleaf, &answer);
    set(call, REG_RBX, answer.ebx);
    set(call, REG_RCX, answer.ecx);
    finish(call, (uint64_t)answer.edx << 32 | answer.eax);
}

static void run_rdtsc(struct call *call)
{
    bool with_aux = call->instruction->special == SPECIAL_RDTSCP;

    if (!may_read_tsc(call))
        return;
    if (with_aux && !(adapter_cpuid(call->cpu->index, LEAF_EXTENDED_FEATURES, 0).edx & EDX_RDTSCP))
        return;
    take_over(call);
    if (with_aux)
        set(call, REG_RCX, tsc_aux[call->cpu->index]);
    finish(call, tsc_read() + svm_tsc_offset(call->cpu->index));
}

static void run_rdpmc(struct call *call)
{
    uint64_t value = 0;

    take_over(call);
    tracker_use_pmu(call->cpu->index);
    require(call, may_read_counters(call));
    require(call, msr_rdpmc(call->cpu, get(call, REG_RCX), &value));
    finish(call, value);
}

static bool take_over_msr(struct call *call, uint32_t msr)
{
    enum msr_owner owner = msr_owner(call->cpu, msr);

    if (owner == MSR_OF_QEMU)
        return false;
    take_over(call);
    if (owner == MSR_OF_PMU)
        tracker_use_pmu(call->cpu->index);
    return true;
}

static void run_rdmsr(struct call *call)
{
    uint32_t msr = get(call, REG_RCX);
    uint64_t value = 0;

    if (msr == MSR_TSC)
        run_rdtsc(call);
    if (!take_over_msr(call, msr))
        return;
    require(call, msr_read(call->cpu, msr, &value));
    finish(call, value);
}

/* The write retires under the old settings: of a window's two writes, the closing one is counted. */
static void run_wrmsr(struct call *call)
{
    uint32_t msr = get(call, REG_RCX);
    uint64_t value = (uint64_t)get(call, REG_RDX) << 32 | get(call, REG_RAX);

    if (msr == MSR_TSC_AUX)
        tsc_aux[call->cpu->index] = value;
    if (!take_over_msr(call, msr))
        return;
    require(call, msr_accepts(call->cpu, msr, value));
    retire(call);
    msr_write(call->cpu, msr, value);
    adapter_leave(call->cpu->index);
}

/* QEMU does the halting. HLT and MWAIT end their blocks, so nothing else is left to count. */
static void note_halt(struct call *call)
{
    uint64_t stale_rip = adapter_get(call->cpu->index, REG_RIP);

    take_over(call);
    retire(call);
    tracker_halt(call->cpu->index);
    /* The translated code advances RIP from the value that it last stored. */
    adapter_set(call->cpu->index, REG_RIP, stale_rip);
}

/* QEMU does the entering, and VMRUN too ends its block. */
static void note_vmrun(struct call *call)
{
    unsigned index = call->cpu->index;
    uint64_t stale_rip = adapter_get(index, REG_RIP);

    if (!svm_note_vmrun(index))
        return;
    take_over(call);
    if (errata_strike((struct occasion){.cpu = call->cpu}, RETIRES_VMRUN_IN_GUEST, 1)) {
        call->cpu->in_guest = true;
        call->cpu->user = svm_enters_user_mode(index);
    }
    retire(call);
    adapter_set(index, REG_RIP, stale_rip);
}

/* A #GP for want of privilege comes before the intercept (APM volume 2, 15.9). */
static bool is_allowed(const struct call *call)
{
    switch (call->instruction->special) {
    case SPECIAL_CPUID:
        return true;
    case SPECIAL_RDTSC:
    case SPECIAL_RDTSCP:
        return may_read_tsc(call);
    case SPECIAL_RDPMC:
        return may_read_counters(call);
    default:
        return is_privileged(call);
    }
}

static void note_x87_flags(const struct call *call)
{
    if (get(call, REG_X87_STATUS) & X87_EXCEPTIONS)
        tracker_note(SIGNAL_X87_CLEARS);
}

void emulate_instruction(unsigned unreliable_index, void *data)
{
    (void)unreliable_index;
    struct call call = {tracker_cpu(adapter_runner.index), data, (uintptr_t)__builtin_return_address(0), 0};
    enum special special = call.instruction->special;

    if (adapter_in_guest(call.cpu->index) && is_allowed(&call))
        svm_offer(call.cpu->index, call.instruction, call.host_pc);
    /* Where one of these returns, QEMU runs the instruction or raises its fault. */
    if (special == SPECIAL_CPUID)
        run_cpuid(&call);
    else if (special == SPECIAL_RDTSC || special == SPECIAL_RDTSCP)
        run_rdtsc(&call);
    else if (special == SPECIAL_RDPMC)
        run_rdpmc(&call);
    else if (special == SPECIAL_X87_CLEAR)
        note_x87_flags(&call);
    else if (special == SPECIAL_WIDE_CMPXCHG)
        adapter_save_flags(call.cpu->index, call.host_pc);
    else if (!is_privileged(&call))
        return;
    else if (special == SPECIAL_RDMSR)
        run_rdmsr(&call);
    else if (special == SPECIAL_WRMSR)
        run_wrmsr(&call);
    else if (special == SPECIAL_VMRUN)
        note_vmrun(&call);
    else
        note_halt(&call);
}
