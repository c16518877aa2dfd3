#include "efi/x86/traps.h"

#include "efi/x86/apic.h"
#include "efi/x86/registers.h"

#define INTERRUPT_GATE 0x8eULL
#define OPEN_TO_RING_3 0x60ULL

IN_ASSEMBLY extern const uint8_t trap_stubs[], trap_return[], nmi_entry[], window_general_protection[],
    page_fault_entry[], tick_entry[], guard_recover[], park_compare[], park_branch[], park_halt[];

_Alignas(16) VectorTable trap_tables[VECTOR_TABLES];

uint64_t traps_vector(const uint8_t *handler, uint64_t stack)
{
    uint64_t address = (uintptr_t)handler;
    return field(address, 15, 0) | KERNEL_CODE << 16 | stack << 32 | INTERRUPT_GATE << 40 |
           (uint64_t)field(address, 31, 16) << 48;
}

static void set_gate(uint64_t *gate, const uint8_t *handler, uint64_t stack)
{
    gate[0] = traps_vector(handler, stack);
    gate[1] = (uintptr_t)handler >> 32;
}

void traps_start(void)
{
    uint64_t(*idt)[2] = trap_tables[USUAL_TABLE];
    for (size_t vector = 0; vector < LENGTH(*trap_tables); vector++)
        set_gate(idt[vector], trap_stubs + vector * TRAP_STUB_SIZE, FAULT_STACK);
    set_gate(idt[VECTOR_NMI], nmi_entry, NMI_STACK);
    set_gate(idt[VECTOR_GENERAL_PROTECTION], window_general_protection, FAULT_STACK);
    set_gate(idt[VECTOR_PAGE_FAULT], page_fault_entry, FAULT_STACK);
    set_gate(idt[VECTOR_TICK], tick_entry, FAULT_STACK);
    set_gate(idt[VECTOR_EMPTY_HANDLER], trap_return, FAULT_STACK);
    idt[VECTOR_EMPTY_HANDLER][0] |= OPEN_TO_RING_3 << 40;
    __builtin_memcpy(trap_tables[SAMPLING_TABLE], idt, sizeof(VectorTable));
}

void traps_load(TableKind kind)
{
    TablePointer pointer = {sizeof(VectorTable) - 1, (uintptr_t)trap_tables[kind]};
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

void traps_set_sampling_nmi(uint64_t vector)
{
    __atomic_store_n(&trap_tables[SAMPLING_TABLE][VECTOR_NMI][0], vector, __ATOMIC_SEQ_CST);
}

void traps_ignore_nmis(void)
{
    static uint64_t gates[VECTOR_NMI + 1][2];
    set_gate(gates[VECTOR_NMI], trap_return, 0);
    TablePointer pointer = {sizeof gates - 1, (uintptr_t)gates};
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

static bool is_msr_access(const Frame *frame)
{
    /* The address of a wild jump may not be readable, and ring 3 faults on any MSR. */
    if (frame->cs != KERNEL_CODE || frame->rip >> 47)
        return false;
    uint64_t opcode = load_bytes((const void *)frame->rip, 2);
    return opcode == OPCODE_WRMSR || opcode == OPCODE_RDMSR;
}

void trap_exception(Cpu *cpu, Frame *frame, unsigned vector, uint32_t rcx)
{
    cpu->fault = (Fault){
        .happened = true,
        .by_msr = vector == VECTOR_GENERAL_PROTECTION && is_msr_access(frame),
        .vector = vector,
        .msr = rcx,
        .rip = frame->rip,
    };
    /* With no guard to return to, the processor stops, and whoever waits for it gives up in time. */
    while (!cpu->recover)
        __asm__ volatile("hlt");
    *frame =
        (Frame){(uintptr_t)guard_recover, KERNEL_CODE, RFLAGS_QUIET, (uintptr_t)cpu->recover, KERNEL_DATA};
}

void trap_other_nmi(Cpu *cpu, Frame *frame)
{
    if (cpu->kick == KICK_SENT) {
        cpu->kick = KICK_TAKEN;
        if (frame->rip == (uintptr_t)park_branch || frame->rip == (uintptr_t)park_halt)
            frame->rip = (uintptr_t)park_compare;
    } else if (cpu->pmi_unmasked && apic_read(APIC_LVT_PERFORMANCE) & LVT_MASKED) {
        cpu->stray_pmis++;
    } else {
        cpu->foreign_nmis++;
    }
}
