#include "efi/x86/cpu.h"

#include "efi/x86/instructions.h"
#include "efi/x86/paging.h"
#include "efi/x86/registers.h"
#include "efi/x86/traps.h"

#define TASK_AVAILABLE (0x89ULL << 40)
#define TASK_BUSY      BIT(41)

IN_ASSEMBLY void cpu_load_segments(uint16_t code, uint16_t stack, uint16_t data);

/* The boot processor's state in the firmware. */
static struct {
    _Alignas(16) uint8_t fpu[512];
    TablePointer gdt, idt;
    uint64_t flags, cr0, cr3, cr4, dr7, xcr0;
    uint16_t code, stack, data, task;
} firmware;

static bool is_entered;

/* What every processor runs with. */
static struct {
    uint64_t cr4, efer, xcr0;
} running;

void cpu_choose_registers(const Identity *identity)
{
    uint64_t cr4;
    READ_REGISTER(cr4, cr4);
    /* The number of paging levels cannot change while paging is on. */
    running.cr4 = CR4_RUNNING | (cr4 & CR4_FIVE_LEVELS) | (identity->xsave_states ? CR4_XSAVE : 0);
    running.efer = rdmsr(MSR_EFER);
    running.xcr0 = identity->xsave_states & XCR0_VECTOR_STATES;
}

bool cpu_has_five_levels(void)
{
    return running.cr4 & CR4_FIVE_LEVELS;
}

static void load_task(const TablePointer *gdt, uint16_t selector)
{
    __asm__ volatile("lgdt %0; ltr %1" : : "m"(*gdt), "r"(selector) : "memory");
}

void cpu_use_task(Cpu *cpu, TaskState *task)
{
    uint64_t base = (uintptr_t)task;
    task->interrupt_stacks[NMI_STACK - 1] = (uintptr_t)&cpu->self_for_nmis;
    task->interrupt_stacks[FAULT_STACK - 1] = (uintptr_t)&cpu->self;
    task->io_map = sizeof *task;
    cpu->gdt[TASK_STATE / 8] = (sizeof *task - 1) | (uint64_t)field(base, 23, 0) << 16 | TASK_AVAILABLE |
                               (uint64_t)field(base, 31, 24) << 56;
    cpu->gdt[TASK_STATE / 8 + 1] = base >> 32;
    load_task(&(TablePointer){sizeof cpu->gdt - 1, (uintptr_t)cpu->gdt}, TASK_STATE);
}

void cpu_take(Cpu *cpu)
{
    cpu->self = cpu->self_for_nmis = cpu;
    cpu->gdt[KERNEL_CODE / 8] = DESCRIPTOR_KERNEL_CODE;
    cpu->gdt[KERNEL_DATA / 8] = DESCRIPTOR_KERNEL_DATA;
    cpu->gdt[USER_CODE / 8] = DESCRIPTOR_USER_CODE;
    cpu->gdt[USER_DATA / 8] = DESCRIPTOR_USER_DATA;

    WRITE_REGISTER(cr4, running.cr4);
    WRITE_REGISTER(cr3, paging_root(cpu_has_five_levels()));
    wrmsr(MSR_EFER, running.efer);
    if (running.xcr0)
        write_xcr0(running.xcr0);
    WRITE_REGISTER(cr0, CR0_RUNNING);
    WRITE_REGISTER(dr7, 0); /* BJ98: even disabled breakpoints can add counts */
    cpu_use_task(cpu, &cpu->task);
    cpu_load_segments(KERNEL_CODE, KERNEL_DATA, USER_DATA);
    traps_load(USUAL_TABLE);
}

void cpu_enter(Cpu *cpu)
{
    firmware.flags = interrupts_off();
    /* Most firmware has no task register, and LTR cannot empty it again: later on it holds pmuvet's. */
    if (!cpu->self)
        __asm__ volatile("str %0" : "=m"(firmware.task));
    __asm__ volatile("sgdt %0; sidt %1; fxsave64 %2"
                     : "=m"(firmware.gdt), "=m"(firmware.idt), "=m"(firmware.fpu));
    READ_REGISTER(cr0, firmware.cr0);
    READ_REGISTER(cr3, firmware.cr3);
    READ_REGISTER(cr4, firmware.cr4);
    firmware.xcr0 = firmware.cr4 & CR4_XSAVE ? read_xcr0() : 0;
    READ_REGISTER(dr7, firmware.dr7);
    READ_REGISTER(cs, firmware.code);
    READ_REGISTER(ss, firmware.stack);
    READ_REGISTER(ds, firmware.data);
    cpu_take(cpu);
    is_entered = true;
}

bool cpu_is_entered(void)
{
    return is_entered;
}

/* LTR wants a descriptor that is not busy, and the firmware's table may be read-only: load it from a copy. */
static void restore_task(void)
{
    static uint64_t copy[64];
    size_t index = firmware.task / 8;
    if (!index || index + 2 > LENGTH(copy) || (index + 2) * 8 - 1 > firmware.gdt.limit)
        return;
    const uint64_t *original = (const uint64_t *)firmware.gdt.base;
    copy[index] = original[index] & ~TASK_BUSY;
    copy[index + 1] = original[index + 1];
    load_task(&(TablePointer){sizeof copy - 1, (uintptr_t)copy}, firmware.task);
}

void cpu_leave(void)
{
    is_entered = false;
    WRITE_REGISTER(cr3, firmware.cr3);
    restore_task();
    __asm__ volatile("lgdt %0; lidt %1" : : "m"(firmware.gdt), "m"(firmware.idt) : "memory");
    cpu_load_segments(firmware.code, firmware.stack, firmware.data);
    __asm__ volatile("fxrstor64 %0" : : "m"(firmware.fpu));
    if (firmware.xcr0)
        write_xcr0(firmware.xcr0);
    WRITE_REGISTER(cr0, firmware.cr0);
    WRITE_REGISTER(cr4, firmware.cr4);
    WRITE_REGISTER(dr7, firmware.dr7);
    interrupts_restore(firmware.flags);
}

typedef struct {
    uint32_t msr;
    uint64_t value;
} Access;

static void read_access(void *argument)
{
    Access *access = argument;
    access->value = rdmsr(access->msr);
}

static void write_access(void *argument)
{
    const Access *access = argument;
    wrmsr(access->msr, access->value);
}

bool cpu_try_rdmsr(Cpu *cpu, uint32_t msr, uint64_t *value)
{
    Access access = {msr, 0};
    bool worked = cpu_guard(cpu, read_access, &access);
    *value = access.value;
    return worked;
}

bool cpu_try_wrmsr(Cpu *cpu, uint32_t msr, uint64_t value)
{
    return cpu_guard(cpu, write_access, &(Access){msr, value});
}

void cpu_identify(Cpu *cpu)
{
    uint64_t misc;
    identify(cpuid, &cpu->identity);
    if (!cpu->identity.intel) {
        cpu_try_rdmsr(cpu, MSR_MICROCODE, &cpu->microcode);
        return;
    }
    /* A set-up option for old systems hides the leaves that describe the PMU and the topology. */
    if (cpu_try_rdmsr(cpu, MSR_MISC_ENABLE, &misc) && misc & MISC_LIMIT_CPUID &&
        cpu_try_wrmsr(cpu, MSR_MISC_ENABLE, misc & ~MISC_LIMIT_CPUID)) {
        identify(cpuid, &cpu->identity);
        cpu_try_wrmsr(cpu, MSR_MISC_ENABLE, misc);
    }
    /* Intel's revision appears in the register's high half once leaf 1 has been read. */
    cpu_try_wrmsr(cpu, MSR_MICROCODE, 0);
    cpuid(1, 0);
    cpu_try_rdmsr(cpu, MSR_MICROCODE, &cpu->microcode);
    cpu->microcode >>= 32;
}
