/* The IDTs that all processors share, and the C halves of their handlers. */
#pragma once

#include "efi/x86/cpu.h"

#define TRAP_STUB_SIZE 16

/* Every gate switches stacks, so a kernel that wrecks RSP is still reported. */
enum { NMI_STACK = 1, FAULT_STACK, SAMPLE_STACK };

/* The two IDTs differ only while the probe is armed (probe.h). */
typedef enum { USUAL_TABLE, SAMPLING_TABLE, VECTOR_TABLES } TableKind;
typedef uint64_t VectorTable[256][2];

/* The padding aligns the stack pointers, so that another processor reads them whole. */
typedef struct {
    _Alignas(128) uint32_t padding;
    TaskState state;
} ProbeTask;

typedef struct __attribute__((packed)) {
    uint16_t limit;
    uint64_t base;
} TablePointer;

void traps_start(void);
void traps_load(TableKind kind);
/* The low half of an IDT entry. All of pmuvet's have the same high half, so one store changes an entry. */
uint64_t traps_vector(const uint8_t *handler, uint64_t stack);
void traps_set_sampling_nmi(uint64_t vector);
/* For a platform that has no IDT of its own between trials. */
void traps_ignore_nmis(void);

/* Called from asm/. */
void trap_exception(Cpu *cpu, Frame *frame, unsigned vector, uint32_t rcx);
void trap_other_nmi(Cpu *cpu, Frame *frame);
