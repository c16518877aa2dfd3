#define _GNU_SOURCE
#include "adapter.h"
#include "model/core/apic.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct byte_array {
    uint8_t *data;
    unsigned length;
};

/* How CPUX86State begins. */
struct state {
    uint64_t general[16], rip, rflags;
    uint64_t lazy_operands[3]; /* the arithmetic flags are computed from these on demand */
    uint32_t lazy_operation;
    int32_t direction; /* 1 or -1 */
    uint32_t hidden_flags;
};

enum { VECTOR_GP = 13, LEAVE_CPU_LOOP = 0x10000, MARK = 0x5ca1ab1e, SEARCH_BYTES = 0x10000 };
enum { SHUTDOWN_CAUSE_GUEST_RESET = 7 };

#define ARITHMETIC_FLAGS 0x8d5U
#define DIRECTION_FLAG   BIT(10)
#define SELECTOR_RPL     BITS(1, 0)
#define HIDDEN_GUEST     BIT(21)

#define LVT_MESSAGE     BITS(10, 0)
#define MSI_DELIVERY    8
#define MSI_DESTINATION 12

static struct {
    struct byte_array *(*g_byte_array_new)(void);
    void *(*qemu_get_cpu)(unsigned index);
    int (*x86_cpu_gdb_read_register)(void *cpu, struct byte_array *bytes, int reg);
    int (*x86_cpu_gdb_write_register)(void *cpu, void *bytes, int reg);
    uint32_t (*cpu_cc_compute_all)(struct state *state, uint32_t operation);
    bool (*cpu_restore_state)(void *cpu, uintptr_t host_pc);
    void (*cpu_loop_exit_noexc)(void *cpu);
    void (*raise_exception_err_ra)(struct state *state, int vector, int error_code, uintptr_t host_pc);
    void (*cpu_physical_memory_rw)(uint64_t address, void *bytes, uint64_t size, bool write);
    int (*cpu_memory_rw_debug)(void *cpu, uint64_t address, const void *bytes, size_t size, bool write);
    void (*cpu_x86_cpuid)(struct state *state, uint32_t leaf, uint32_t subleaf, uint32_t *eax, uint32_t *ebx,
                          uint32_t *ecx, uint32_t *edx);
    uint64_t (*cpu_get_tsc)(struct state *state);
    void (*qemu_system_reset_request)(int cause);
    void (*qemu_register_reset)(void (*handler)(void *), void *argument);
    void (*cpu_svm_check_intercept_param)(struct state *state, uint32_t exit, uint64_t information,
                                          uintptr_t host_pc);
    void **current_cpu; /* thread-local */
    bool *one_insn_per_tb;
} qemu;

static struct byte_array *scratch;
static size_t state_offset, error_code_offset;
static bool copies_instructions, symbol_is_missing;

static void *resolve(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address) {
        (void)fprintf(stderr, "pmusim: this QEMU does not export %s; use one built with modules\n", name);
        symbol_is_missing = true;
    }
    return address;
}

#define RESOLVE(name) (qemu.name = (typeof(qemu.name))resolve(#name))

int adapter_interface_version(void)
{
    if (dlsym(RTLD_DEFAULT, "qemu_plugin_request_time_control"))
        return 3;
    return dlsym(RTLD_DEFAULT, "qemu_plugin_read_register") ? 2 : 1;
}

bool adapter_load(void)
{
    RESOLVE(g_byte_array_new);
    RESOLVE(qemu_get_cpu);
    RESOLVE(x86_cpu_gdb_read_register);
    RESOLVE(x86_cpu_gdb_write_register);
    RESOLVE(cpu_cc_compute_all);
    RESOLVE(cpu_restore_state);
    RESOLVE(cpu_loop_exit_noexc);
    RESOLVE(raise_exception_err_ra);
    RESOLVE(cpu_physical_memory_rw);
    RESOLVE(cpu_memory_rw_debug);
    RESOLVE(cpu_x86_cpuid);
    RESOLVE(cpu_get_tsc);
    RESOLVE(qemu_system_reset_request);
    RESOLVE(qemu_register_reset);
    RESOLVE(cpu_svm_check_intercept_param);
    RESOLVE(current_cpu);
    qemu.one_insn_per_tb = dlsym(RTLD_DEFAULT, "singlestep"); /* its name before QEMU 8.1 */
    if (!qemu.one_insn_per_tb)
        RESOLVE(one_insn_per_tb);
    if (symbol_is_missing)
        return false;
    copies_instructions = adapter_interface_version() >= 3;
    scratch = qemu.g_byte_array_new();
    return true;
}

static void *not_resolved = (void *)&not_resolved;
struct adapter_runner adapter_runner = {.current = &not_resolved};

unsigned adapter_find_runner(void)
{
    static void *objects[MAX_CPUS];
    unsigned index = 0;

    /* The pointer that adapter_load() got is that of another thread. */
    if (!adapter_runner.object)
        adapter_runner.current = RESOLVE(current_cpu);
    adapter_runner.object = *adapter_runner.current;
    for (; index < MAX_CPUS; index++) {
        if (!objects[index])
            objects[index] = qemu.qemu_get_cpu(index);
        if (objects[index] == adapter_runner.object)
            return adapter_runner.index = index;
    }
    (void)fputs("pmusim: it needs -accel tcg,thread=single\n", stderr);
    abort();
}

static struct state *state_of(unsigned cpu)
{
    return (struct state *)((char *)qemu.qemu_get_cpu(cpu) + state_offset);
}

static size_t find_mark(const void *object, const char *what)
{
    const int32_t *words = object;
    for (size_t i = 0; i < SEARCH_BYTES / sizeof *words; i++)
        if (words[i] == MARK)
            return i * sizeof *words;
    (void)fprintf(stderr, "pmusim: cannot find %s in this QEMU's processor state\n", what);
    abort();
}

/* Offsets differ between builds, so have QEMU store a mark in each field, and look for it. */
void adapter_probe(unsigned cpu, uintptr_t host_pc)
{
    if (!state_offset) {
        uint64_t rax = adapter_get(cpu, REG_RAX);
        adapter_set(cpu, REG_RAX, MARK);
        state_offset = find_mark(qemu.qemu_get_cpu(cpu), "RAX");
        adapter_set(cpu, REG_RAX, rax);
        qemu.raise_exception_err_ra(state_of(cpu), LEAVE_CPU_LOOP, MARK, host_pc);
    }
    error_code_offset = find_mark(state_of(cpu), "the error code");
}

struct adapter_view adapter_view(unsigned cpu)
{
    struct state *state = state_of(cpu);
    return (struct adapter_view){&state->rip, (int32_t *)((char *)state + error_code_offset)};
}

struct instruction adapter_decode(const struct plugin_insn *insn)
{
    uint8_t copy[MAX_INSTRUCTION_BYTES] = {0};
    const void *bytes = qemu_plugin_insn_data(insn, copy, sizeof copy);
    return decode(copies_instructions ? copy : bytes, qemu_plugin_insn_size(insn));
}

void adapter_get_vector(unsigned cpu, unsigned number, uint64_t *halves)
{
    scratch->length = 0;
    int size = qemu.x86_cpu_gdb_read_register(qemu.qemu_get_cpu(cpu), scratch, REG_XMM0 + (int)number);
    memcpy(halves, scratch->data, smaller(size, 2 * sizeof *halves));
}

uint64_t adapter_get(unsigned cpu, enum reg reg)
{
    uint64_t value = 0;

    if (reg == REG_RFLAGS) {
        struct state *state = state_of(cpu);
        return (state->rflags & ~(ARITHMETIC_FLAGS | DIRECTION_FLAG)) | (state->direction & DIRECTION_FLAG) |
               qemu.cpu_cc_compute_all(state, state->lazy_operation);
    }
    scratch->length = 0;
    int size = qemu.x86_cpu_gdb_read_register(qemu.qemu_get_cpu(cpu), scratch, reg);
    memcpy(&value, scratch->data, smaller(size, sizeof value));
    return value;
}

void adapter_set(unsigned cpu, enum reg reg, uint64_t value)
{
    qemu.x86_cpu_gdb_write_register(qemu.qemu_get_cpu(cpu), &value, reg);
}

bool adapter_in_user_mode(unsigned cpu)
{
    enum { CR0_PROTECTED = 1 };
    return adapter_get(cpu, REG_CS) & SELECTOR_RPL && adapter_get(cpu, REG_CR0) & CR0_PROTECTED;
}

bool adapter_in_guest(unsigned cpu)
{
    return state_of(cpu)->hidden_flags & HIDDEN_GUEST;
}

void adapter_intercept(unsigned cpu, uint32_t exit, uint64_t information, uintptr_t host_pc)
{
    qemu.cpu_svm_check_intercept_param(state_of(cpu), exit, information, host_pc);
}

void adapter_read_physical(uint64_t address, void *bytes, size_t size)
{
    qemu.cpu_physical_memory_rw(address, bytes, size, false);
}

void adapter_write_physical(uint64_t address, const void *bytes, size_t size)
{
    qemu.cpu_physical_memory_rw(address, (void *)bytes, size, true);
}

bool adapter_read(unsigned cpu, uint64_t address, void *bytes, size_t size)
{
    return qemu.cpu_memory_rw_debug(qemu.qemu_get_cpu(cpu), address, bytes, size, false) == 0;
}

bool adapter_write(unsigned cpu, uint64_t address, const void *bytes, size_t size)
{
    return qemu.cpu_memory_rw_debug(qemu.qemu_get_cpu(cpu), address, bytes, size, true) == 0;
}

struct cpuid adapter_cpuid(unsigned cpu, uint32_t leaf, uint32_t subleaf)
{
    struct cpuid answer;
    qemu.cpu_x86_cpuid(state_of(cpu), leaf, subleaf, &answer.eax, &answer.ebx, &answer.ecx, &answer.edx);
    return answer;
}

uint64_t adapter_host_tsc(void)
{
    return qemu.cpu_get_tsc(state_of(0));
}

static uint32_t access_apic(unsigned cpu, unsigned offset, uint32_t value, bool write)
{
    void *runner = *qemu.current_cpu;

    /* The APIC page shows the APIC of whichever processor QEMU takes to be running. */
    *qemu.current_cpu = qemu.qemu_get_cpu(cpu);
    qemu.cpu_physical_memory_rw(APIC_PAGE + offset, &value, sizeof value, write);
    *qemu.current_cpu = runner;
    return value;
}

uint32_t adapter_apic_read(unsigned cpu, unsigned offset)
{
    return access_apic(cpu, offset, 0, false);
}

void adapter_apic_write(unsigned cpu, unsigned offset, uint32_t value)
{
    access_apic(cpu, offset, value, true);
}

void adapter_request_reset(void)
{
    qemu.qemu_system_reset_request(SHUTDOWN_CAUSE_GUEST_RESET);
}

void adapter_on_reset(void (*handler)(void *unused))
{
    qemu.qemu_register_reset(handler, NULL);
}

static void send_message(unsigned cpu, uint32_t message)
{
    uint32_t id = adapter_apic_read(cpu, APIC_ID) >> APIC_ID_SHIFT;
    qemu.cpu_physical_memory_rw(APIC_PAGE | id << MSI_DESTINATION, &message, sizeof message, true);
}

void adapter_send_nmi(unsigned cpu)
{
    send_message(cpu, DELIVERY_NMI << MSI_DELIVERY);
}

void adapter_send_pmi(unsigned cpu, bool masks)
{
    uint32_t entry = adapter_apic_read(cpu, APIC_LVTPC);

    if (masks)
        adapter_apic_write(cpu, APIC_LVTPC, entry | LVT_MASKED);
    if (!(entry & LVT_MASKED))
        send_message(cpu, entry & LVT_MESSAGE);
}

void adapter_single_step(bool on)
{
    *qemu.one_insn_per_tb = on;
}

void adapter_synchronize(unsigned cpu, uintptr_t host_pc)
{
    qemu.cpu_restore_state(qemu.qemu_get_cpu(cpu), host_pc);
}

void adapter_save_flags(unsigned cpu, uintptr_t host_pc)
{
    uint64_t stale_rip = state_of(cpu)->rip;

    adapter_synchronize(cpu, host_pc);
    state_of(cpu)->rip = stale_rip;
}

void adapter_leave(unsigned cpu)
{
    qemu.cpu_loop_exit_noexc(qemu.qemu_get_cpu(cpu));
    abort();
}

void adapter_yield(unsigned cpu, uintptr_t host_pc)
{
    qemu.raise_exception_err_ra(state_of(cpu), LEAVE_CPU_LOOP, 0, host_pc);
    abort();
}

void adapter_raise_gp(unsigned cpu, uintptr_t host_pc)
{
    qemu.raise_exception_err_ra(state_of(cpu), VECTOR_GP, 0, host_pc);
    abort();
}
