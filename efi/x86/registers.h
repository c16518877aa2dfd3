/* Numbers and bits of the registers that are not the PMU's or the APIC's. */
#pragma once

#include "runner/cpu/fault.h"

#define MSR_SMI_COUNT      0x34U
#define MSR_MICROCODE      0x8bU
#define MSR_FORCE_ABORT    0x10fU
#define MSR_MISC_ENABLE    0x1a0U
#define MSR_EFER           0xc0000080U
#define MSR_KERNEL_GS_BASE 0xc0000102U

#define ABORT_TRANSACTIONS    BIT(0)
#define MISC_PMU_AVAILABLE    BIT(7)
#define MISC_PEBS_UNAVAILABLE BIT(12)
#define MISC_LIMIT_CPUID      BIT(22)
#define EFER_LONG_MODE        BIT(8)

#define CR0_PROTECTED      BIT(0)
#define CR0_MONITOR_FPU    BIT(1)
#define CR0_EXTENSION_TYPE BIT(4)
#define CR0_NUMERIC_ERROR  BIT(5)
#define CR0_WRITE_PROTECT  BIT(16)
#define CR0_PAGING         BIT(31)
#define CR0_RUNNING                                                                                          \
    (CR0_PROTECTED | CR0_MONITOR_FPU | CR0_EXTENSION_TYPE | CR0_NUMERIC_ERROR | CR0_WRITE_PROTECT |          \
     CR0_PAGING)

#define CR4_PAE            BIT(5)
#define CR4_MACHINE_CHECK  BIT(6)
#define CR4_USER_RDPMC     BIT(8)
#define CR4_FXSAVE         BIT(9)
#define CR4_SSE_EXCEPTIONS BIT(10)
#define CR4_FIVE_LEVELS    BIT(12)
#define CR4_XSAVE          BIT(18)
/* Without SMEP and SMAP, since ring 0 runs from pages that are open to ring 3; and no global page lingers. */
#define CR4_RUNNING (CR4_PAE | CR4_MACHINE_CHECK | CR4_USER_RDPMC | CR4_FXSAVE | CR4_SSE_EXCEPTIONS)

/* x87, SSE, AVX, and the three of AVX-512 (Linux's arch/x86/include/asm/fpu/types.h). */
#define XCR0_VECTOR_STATES 0xe7

#define RFLAGS_QUIET 2 /* interrupts off */

#define VECTOR_NMI                2
#define VECTOR_GENERAL_PROTECTION 13
#define VECTOR_PAGE_FAULT         14
#define VECTOR_TICK               0xf2

#define KERNEL_CODE 0x08
#define KERNEL_DATA 0x10
#define USER_DATA   0x1b
#define USER_CODE   0x23
#define TASK_STATE  0x28

/* Marked accessed, so that loading a segment writes nothing. */
#define DESCRIPTOR_KERNEL_CODE 0x00af9b000000ffffULL
#define DESCRIPTOR_KERNEL_DATA 0x00cf93000000ffffULL
#define DESCRIPTOR_USER_CODE   0x00affb000000ffffULL
#define DESCRIPTOR_USER_DATA   0x00cff3000000ffffULL

/* As little-endian words. */
#define OPCODE_WRMSR 0x300f
#define OPCODE_RDMSR 0x320f

/* What the processor pushes for an exception or an interrupt. */
typedef struct {
    uint64_t rip, cs, rflags, rsp, ss;
} Frame;
