#include "model/chip/machine.h"

#include "model/board/firmware.h"
#include "model/chip/apic.h"
#include "model/chip/msr.h"
#include "model/code/decode.h"
#include "model/flaws/miscount.h"
#include <string.h>

enum { LONGEST_HALT_LATENCY = 1000 };

void machine_init(struct machine *machine, const struct config *config, const struct guest *guest,
                  unsigned count)
{
    memset(machine, 0, sizeof *machine);
    machine->config = *config;
    machine->sound_config = config_of_sound_cores(config);
    machine->guest = guest;
    machine->count = count;
    noise_init(machine);
    if (config->injected[FAULT_DOUBLE_OPCODE])
        decode_watch(config->fault[FAULT_DOUBLE_OPCODE]);
    smm_init(machine);
    machine_reset(machine);
}

static const struct core_type *type_of(const struct machine *machine, unsigned index)
{
    const struct config *config = &machine->config;
    unsigned threads = config->smt ? MAX_THREADS : 1;

    if (config->big_cores && profile_kinds(config->profile) > 1)
        return index / threads < config->big_cores ? config->profile->core : config->profile->small_cores[0];
    return profile_core_type(config->profile, index / threads, (machine->count + threads - 1) / threads);
}

void machine_reset(struct machine *machine)
{
    const struct config *config = &machine->config;

    machine->smi_count = 0;
    machine->firmware_disturbed = false;
    memset(machine->cpus, 0, sizeof machine->cpus);
    for (unsigned i = 0, cores = 0; i < machine->count; i++) {
        struct cpu *cpu = &machine->cpus[i];
        cpu->machine = machine;
        cpu->type = type_of(machine, i);
        cpu->sibling = config->smt && cpu->type->has_smt ? &machine->cpus[i ^ 1] : NULL;
        cpu->index = i;
        cpu->thread = cpu->sibling ? i % MAX_THREADS : 0;
        cpu->core = i - cpu->thread;
        cores += !cpu->thread;
        bool spared = config->injected[FAULT_ONLY_CORE] && config->fault[FAULT_ONLY_CORE] != cores - 1;
        cpu->config = spared ? &machine->sound_config : config;
        cpu->errata.present = config->errata & ~cpu->type->spared;
        cpu->errata.seed = config->fault[FAULT_SEED];
        msr_reset(cpu);
        firmware_start_counters(cpu);
    }
}

bool machine_is_amd(const struct cpu *cpu)
{
    return cpu->type->pmu == &amd_ops;
}

bool machine_has_halted(const struct cpu *cpu)
{
    return !cpu->active || cpu->halting;
}

unsigned machine_active_threads(const struct cpu *cpu)
{
    return cpu->active + (cpu->sibling && cpu->sibling->active);
}

struct activity machine_room(const struct machine *machine, const struct cpu *runner)
{
    struct activity room;

    memset(&room, 0xff, sizeof room);
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->count; cpu++) {
        cpu->type->pmu->limit(cpu, runner, &room);
        if (cpu->halting && cpu != runner)
            activity_limit(&room, SIGNAL_TICKS, cpu->halting);
    }
    ibs_limit(runner, &room);
    pmi_limit(runner, &room);
    smm_limit(runner, &room);
    return room;
}

void machine_retire(struct machine *machine, const struct span *span)
{
    struct cpu *runner = &machine->cpus[span->runner->index], *end = machine->cpus + machine->count;
    uint64_t ticks = span->activity.of[SIGNAL_TICKS];
    struct span seen = *span;

    runner->halting = 0;
    if (span->activity.of[SIGNAL_IRETS])
        runner->in_foreign_nmi = false;
    pmi_advance(runner, &span->activity);
    ibs_count(runner, span);
    miscount(runner, &seen.activity);
    for (struct cpu *cpu = machine->cpus; cpu < end; cpu++)
        if (!cpu->in_smm || !(cpu->debugctl & DEBUGCTL_FREEZE_IN_SMM))
            cpu->type->pmu->count(cpu, &seen);
    machine->clock += ticks;
    for (struct cpu *cpu = machine->cpus; cpu < end; cpu++) {
        if (cpu->halting) {
            cpu->halting -= smaller(cpu->halting, ticks);
            cpu->active = cpu->halting;
        }
        pmi_deliver_if_due(cpu);
    }
    smm_advance(runner, &span->activity);
}

void machine_halt(struct cpu *cpu)
{
    cpu->halting = noise_below(cpu->machine, LONGEST_HALT_LATENCY);
    cpu->active = cpu->halting;
    pmi_deliver_if_due(cpu);
}

void machine_stop(struct cpu *cpu)
{
    cpu->stopped = true;
    machine_halt(cpu);
}

/* Boot firmware does not know the processors yet, so it broadcasts its SIPIs. A booted program names one. */
void machine_start(struct cpu *cpu)
{
    const struct machine *machine = cpu->machine;

    if (!cpu->index || cpu->index != machine->config.fault[FAULT_DEAF_CPU])
        return;
    uint32_t command = machine->guest->apic_read(0, APIC_ICR);
    if (field(command, ICR_DELIVERY) == DELIVERY_STARTUP && !(command & ICR_SHORTHAND))
        machine_stop(cpu);
}

bool machine_is_busy(const struct machine *machine)
{
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->count; cpu++)
        if (cpu->pmi.pending || lbr_is_on(cpu) || ibs_is_on(cpu) || cpu->type->pmu->any_tap(cpu, tap_is_open))
            return true;
    return false;
}
