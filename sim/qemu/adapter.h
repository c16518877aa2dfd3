/*
 * All use of QEMU's internals. Builds that load modules export them, though they are no part of the plugin
 * interface. A `host_pc` is the return address of the callback that translated code has called.
 */
#pragma once

#include "model/chip/cpuid.h"
#include "model/code/decode.h"
#include "plugin_api.h"

/* As gdb numbers them. */
enum reg {
    REG_RAX,
    REG_RBX,
    REG_RCX,
    REG_RDX,
    REG_RSP = 7,
    REG_RIP = 16,
    REG_RFLAGS,
    REG_CS,
    REG_CR0 = 27,
    REG_CR3 = 29,
    REG_CR4 = 30,
    REG_EFER = 32,
    REG_X87_STATUS = 42,
    REG_XMM0 = 49,
};

/* Two fields of a processor's state that are read for every block. */
struct adapter_view {
    const uint64_t *rip; /* valid between blocks */
    int32_t *error_code; /* every exception and INT n overwrites it */
};

/*
 * The processor that last ran. The index that QEMU gives a callback will not do: with one thread for all
 * processors, QEMU 10.0 compiles in that of whichever translated the block (accel/tcg/plugin-gen.c).
 */
extern struct adapter_runner {
    void **current, *object; /* QEMU's variable, and what it held */
    unsigned index;
} adapter_runner;

static inline bool adapter_runner_has_changed(void)
{
    return *adapter_runner.current != adapter_runner.object;
}

/* Call it at the start of a block. Returns the new index. */
unsigned adapter_find_runner(void);

void adapter_get_vector(unsigned cpu, unsigned number, uint64_t *halves);

/* The version of the plugin interface that this QEMU wants. */
int adapter_interface_version(void);

/* Names each missing symbol on stderr, and returns false if there is one. */
bool adapter_load(void);

/* Learns the layout of QEMU's state. Call it at the start of a block until it returns: once, it restarts
 * the block instead. */
void adapter_probe(unsigned cpu, uintptr_t host_pc);
struct adapter_view adapter_view(unsigned cpu);

struct instruction adapter_decode(const struct plugin_insn *insn);

/* Registers are valid between blocks, and before an instruction that QEMU runs through a helper. */
uint64_t adapter_get(unsigned cpu, enum reg reg);
void adapter_set(unsigned cpu, enum reg reg, uint64_t value);
bool adapter_in_user_mode(unsigned cpu);
bool adapter_in_guest(unsigned cpu);

/* A #VMEXIT with this code, unless the hypervisor does not intercept it. */
void adapter_intercept(unsigned cpu, uint32_t exit, uint64_t information, uintptr_t host_pc);

void adapter_read_physical(uint64_t address, void *bytes, size_t size);
void adapter_write_physical(uint64_t address, const void *bytes, size_t size);
/* These two take linear addresses, and know nothing of nested paging. */
bool adapter_read(unsigned cpu, uint64_t address, void *bytes, size_t size);
bool adapter_write(unsigned cpu, uint64_t address, const void *bytes, size_t size);
struct cpuid adapter_cpuid(unsigned cpu, uint32_t leaf, uint32_t subleaf);
uint64_t adapter_host_tsc(void);

uint32_t adapter_apic_read(unsigned cpu, unsigned offset);
void adapter_apic_write(unsigned cpu, unsigned offset, uint32_t value);

/* Asks for a reset of the machine. With -no-reboot, QEMU exits instead. */
void adapter_request_reset(void);
/* `handler` runs at power-on and at every reset of the machine, while no processor does. */
void adapter_on_reset(void (*handler)(void *unused));

/* Sends what the processor's LVTPC says, unless that is masked. */
void adapter_send_pmi(unsigned cpu, bool masks);

void adapter_send_nmi(unsigned cpu);

/* Whether the blocks that start from now on have one instruction each. */
void adapter_single_step(bool on);

/* Brings RIP and the flags up to the instruction that is about to run. */
void adapter_synchronize(unsigned cpu, uintptr_t host_pc);
/*
 * Stores which operation last set the flags, and lets the block go on. QEMU 7.2 forgets to before CMPXCHG8B
 * and CMPXCHG16B, which can then take that operation's operand for RFLAGS, and so crash Linux's allocator.
 */
void adapter_save_flags(unsigned cpu, uintptr_t host_pc);
/* Abandons the block. QEMU takes any interrupt, and goes on at RIP. */
_Noreturn void adapter_leave(unsigned cpu);
/* Gives the other processors their turn. This one will start the same block again. */
_Noreturn void adapter_yield(unsigned cpu, uintptr_t host_pc);
_Noreturn void adapter_raise_gp(unsigned cpu, uintptr_t host_pc);
