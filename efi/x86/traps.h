/* The IDT that all processors share, and the C halves of its handlers. */
#pragma once

#include "x86/cpu.h"

#define TRAP_STUB_SIZE 16

/* Every gate switches stacks, so a kernel that wrecks RSP is still reported. */
enum { NMI_STACK = 1, FAULT_STACK = 2 };

typedef struct __attribute__((packed)) {
    uint16_t limit;
    uint64_t base;
} TablePointer;

typedef struct {
    uint64_t rip, cs, rflags, rsp, ss;
} Frame;

void traps_start(void);
void traps_load(void);
/* For a platform that has no IDT of its own between trials. */
void traps_ignore_nmis(void);

/* Called from asm/. */
void trap_exception(Cpu *cpu, Frame *frame, unsigned vector, uint32_t rcx);
void trap_other_nmi(Probe *probe, Frame *frame);
