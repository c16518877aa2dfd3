/*
 * Runs the simulator's model without QEMU. It takes the plugin's arguments, then answers each line of
 * standard input with a line of numbers. All numbers are hexadecimal.
 */
#include "model/board/clock.h"
#include "model/board/run.h"
#include "model/chip/config.h"
#include "model/chip/cpuid.h"
#include "model/chip/machine.h"
#include "model/chip/msr.h"
#include "model/chip/profile.h"
#include "model/code/decode.h"
#include "model/core/apic.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CPUS = 1 + MAX_SMALL_CORES, MEMORY_BYTES = 1 << 20, SIGNATURE = 0x306d4, APIC_BYTES = 0x400 };

static struct machine machine;
static uint8_t memory[MEMORY_BYTES];
static uint64_t retired[CPUS]; /* which also stands in for RIP */
static uint64_t interrupts[CPUS], interrupted_after[CPUS], nmis[CPUS];
static uint32_t apics[CPUS][APIC_BYTES] = {[1][APIC_ID] = 1 << APIC_ID_SHIFT}; /* by offset */
static unsigned resets_requested;

static bool is_mapped(uint64_t address, size_t size)
{
    return address <= MEMORY_BYTES - size;
}

static bool read_memory(unsigned cpu, uint64_t address, void *bytes, size_t size)
{
    (void)cpu;
    return is_mapped(address, size) && memcpy(bytes, memory + address, size);
}

static bool write_memory(unsigned cpu, uint64_t address, const void *bytes, size_t size)
{
    (void)cpu;
    return is_mapped(address, size) && memcpy(memory + address, bytes, size);
}

static void write_physical(uint64_t address, const void *bytes, size_t size)
{
    write_memory(0, address, bytes, size);
}

static void read_vector(unsigned cpu, unsigned number, uint64_t *halves)
{
    halves[0] = cpu;
    halves[1] = number;
}

static void read_registers(unsigned cpu, struct registers *registers)
{
    *registers = (struct registers){.rip = retired[cpu]};
    for (unsigned i = 0; i < LENGTH(registers->general); i++)
        registers->general[i] = i;
}

static uint64_t read_tsc(void)
{
    return machine.clock;
}

static void interrupt(unsigned cpu, bool masks)
{
    apics[cpu][APIC_LVTPC] |= masks ? LVT_MASKED : 0;
    interrupts[cpu]++;
    interrupted_after[cpu] = retired[cpu];
}

static void nmi(unsigned cpu)
{
    nmis[cpu]++;
}

static uint32_t signature(unsigned cpu)
{
    (void)cpu;
    return SIGNATURE;
}

static uint32_t read_apic(unsigned cpu, unsigned offset)
{
    return apics[cpu][offset];
}

static void write_apic(unsigned cpu, unsigned offset, uint32_t value)
{
    apics[cpu][offset] = value;
}

static void request_reset(void)
{
    resets_requested++;
}

static uint64_t argument(void)
{
    const char *word = strtok(NULL, " \n");
    return word ? strtoull(word, NULL, 16) : 0;
}

static void answer(uint64_t value)
{
    printf("%" PRIx64 " ", value);
}

/* An instruction is its length, then its bytes. */
static struct instruction instruction_argument(void)
{
    uint8_t bytes[MAX_INSTRUCTION_BYTES] = {0};
    size_t length = smaller(argument(), sizeof bytes);
    for (size_t i = 0; i < length; i++)
        bytes[i] = argument();
    return decode(bytes, length);
}

/* Retires one instruction many times, in spans as long as the model allows. */
static void run(struct cpu *cpu)
{
    uint64_t times = argument();
    bool taken = argument();
    struct instruction instruction = instruction_argument();
    struct activity one = {0};

    decode_retire(&instruction, taken, &one);
    cpu->active = true;
    while (times) {
        struct activity room = machine_room(&machine, cpu);
        uint64_t batch = times;
        for (unsigned s = 0; s < SIGNALS; s++)
            if (one.of[s])
                batch = smaller(batch, room.of[s] / one.of[s]);
        batch += !batch;
        retired[cpu->index] += batch;
        struct span span = {.runner = cpu, .last_ip = retired[cpu->index] - 1};
        activity_add(&span.activity, &one, batch);
        machine_retire(&machine, &span);
        times -= batch;
    }
}

/* Retires an instruction and the taken branch after it, once. Answers whether they fused. */
static void run_pair(struct cpu *cpu)
{
    struct instruction first = instruction_argument(), second = instruction_argument();
    bool fuses = fusion_joins(cpu->type->fusion, &first, &second);
    struct span span = {.runner = cpu, .last_ip = retired[cpu->index]++};

    cpu->active = true;
    decode_retire(&first, false, &span.activity);
    struct activity part = span.activity;
    if (fuses) {
        span.fused = &part;
    } else {
        machine_retire(&machine, &span);
        span.activity = (struct activity){0};
    }
    span.last_ip = retired[cpu->index]++;
    decode_retire(&second, true, &span.activity);
    machine_retire(&machine, &span);
    answer(fuses);
}

/* An access that raises #GP has an empty answer. */
static void access_register(const char *command, struct cpu *cpu)
{
    uint32_t index = argument();
    uint64_t value = argument();

    if (strcmp(command, "wrmsr") == 0 && msr_accepts(cpu, index, value)) {
        msr_write(cpu, index, value);
        answer(value);
    } else if ((strcmp(command, "rdmsr") == 0 && msr_read(cpu, index, &value)) ||
               (strcmp(command, "rdpmc") == 0 && cpu->type->pmu->rdpmc(cpu, index, &value))) {
        answer(value);
    }
}

static void access_memory(bool write)
{
    uint64_t address = argument(), value = argument();
    if (write ? write_memory(0, address, &value, sizeof value)
              : read_memory(0, address, &value, sizeof value))
        answer(value);
}

static void execute(const char *command, struct cpu *cpu)
{
    if (strcmp(command, "run") == 0) {
        run(cpu);
    } else if (strcmp(command, "pair") == 0) {
        run_pair(cpu);
    } else if (strcmp(command, "halt") == 0) {
        cpu_halt(cpu);
    } else if (strcmp(command, "reset") == 0) {
        machine_reset(&machine);
    } else if (strcmp(command, "start") == 0) {
        machine_start(cpu);
    } else if (strcmp(command, "state") == 0) {
        answer(cpu->stopped);
        answer(resets_requested);
        answer(machine.clock);
    } else if (strcmp(command, "apic") == 0) {
        answer(read_apic(cpu->index, argument() % APIC_BYTES));
    } else if (strcmp(command, "room") == 0) {
        answer(machine_room(&machine, cpu).of[SIGNAL_TICKS]);
    } else if (strcmp(command, "user") == 0) {
        cpu->user = argument();
    } else if (strcmp(command, "peek") == 0 || strcmp(command, "poke") == 0) {
        access_memory(strcmp(command, "poke") == 0);
    } else if (strcmp(command, "interrupts") == 0) {
        answer(interrupts[cpu->index]);
        answer(interrupted_after[cpu->index]);
    } else if (strcmp(command, "nmis") == 0) {
        answer(nmis[cpu->index]);
    } else if (strcmp(command, "cpuid") == 0) {
        struct cpuid leaf = {0};
        uint32_t number = argument();
        cpuid_patch(cpu, number, argument(), &leaf);
        printf("%x %x %x %x", leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    } else if (strcmp(command, "decode") == 0) {
        struct instruction i = instruction_argument();
        printf("%x %x %x %x %x %x", i.loads, i.stores, i.ticks, i.flow, i.special, (uint32_t)i.displacement);
    } else if (strcmp(command, "taken") == 0) {
        uint64_t rflags = argument(), rcx = argument();
        struct instruction instruction = instruction_argument();
        answer(decode_was_taken(&instruction, rflags, rcx));
    } else {
        access_register(command, cpu);
    }
}

int main(int argc, char **argv)
{
    static const struct guest guest = {
        read_memory, write_memory, write_physical, read_registers, read_tsc,      interrupt,
        nmi,         signature,    read_apic,      write_apic,     request_reset, read_vector};
    struct config config;
    char line[256];

    if (!config_parse(&config, argc - 1, argv + 1))
        return 2;
    machine_init(&machine, &config, &guest, profile_kinds(config.profile) > 2 ? CPUS : 2);
    while (fgets(line, sizeof line, stdin)) {
        const char *command = strtok(line, " \n");
        if (command)
            execute(command, &machine.cpus[argument() % machine.count]);
        (void)putchar('\n');
        (void)fflush(stdout);
    }
    return 0;
}
