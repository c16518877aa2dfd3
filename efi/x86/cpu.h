/* One logical processor under pmuvet's control: its descriptor tables, its stacks, and recovery from faults.
 */
#pragma once

#include "efi/x86/registers.h"
#include "runner/cpu/identity.h"
#include "runner/lib/flag.h"

enum { KICK_NONE, KICK_SENT, KICK_TAKEN };

/* The arguments of asm/window.asm. */
typedef struct {
    const void *setup, *open, *body, *close;
    uint64_t turns, on, off;
    uint32_t msr;
    void *scratch, *shared;
    void *user_stack; /* NULL for ring 0 */
    void *resume;
} WindowCall;

typedef struct __attribute__((packed)) {
    uint32_t reserved;
    uint64_t ring_stacks[3], reserved_too, interrupt_stacks[7], reserved_again;
    uint16_t reserved_last, io_map;
} TaskState;

typedef struct Cpu {
    /* The handlers find what follows each stack from RSP alone. */
    _Alignas(16) uint8_t nmi_stack[2048];
    struct Cpu *self_for_nmis;
    _Alignas(16) uint8_t fault_stack[2048];
    struct Cpu *self;

    WindowCall window;
    void *recover;
    Fault fault; /* the last one */

    Flag kick, wakes;
    Flag foreign_nmis, stray_pmis; /* NMIs that came while the probe was not armed */
    bool pmi_unmasked;
    volatile unsigned ticks_left, ticks_in_ring_3; /* alarm.h */

    Flag started, done;
    void (*volatile job)(struct Cpu *cpu, void *argument);
    void *argument;
    unsigned failures;           /* times running that it had to be started again */
    unsigned restarts, reported; /* in all, and those of them that the log has */

    uint32_t apic_id;
    Identity identity;
    uint64_t microcode;
    struct {
        bool found;
        int32_t revision;
        uint64_t before;
    } update; /* of the microcode, from the plan */

    uint64_t gdt[7];
    TaskState task;
    _Alignas(16) uint8_t stack[16384];
} Cpu;

/* For the boot processor, first of all: settles the control registers that every processor runs with. */
void cpu_choose_registers(const Identity *identity);
bool cpu_has_five_levels(void);

/* Makes pmuvet's tables the calling processor's, with interrupts off, for good. */
void cpu_take(Cpu *cpu);

/* Makes `task` the calling processor's task state, with its own stacks for NMIs and exceptions. */
void cpu_use_task(Cpu *cpu, TaskState *task);

/* As cpu_take for the boot processor, which has to go back to the firmware for files and the screen. */
void cpu_enter(Cpu *cpu);
void cpu_leave(void);
bool cpu_is_entered(void);

/* Runs `work`. If that raises an exception, returns false with the cause in `cpu->fault`. */
IN_ASSEMBLY bool cpu_guard(Cpu *cpu, void (*work)(void *), void *argument);
/* Hands the fault that one guard has caught to the guard around it. */
IN_ASSEMBLY _Noreturn void cpu_pass_fault_on(Cpu *cpu);

bool cpu_try_rdmsr(Cpu *cpu, uint32_t msr, uint64_t *value);
bool cpu_try_wrmsr(Cpu *cpu, uint32_t msr, uint64_t value);

/* Fills in the calling processor's identity and microcode revision. */
void cpu_identify(Cpu *cpu);

IN_ASSEMBLY void window_call(WindowCall *window);
