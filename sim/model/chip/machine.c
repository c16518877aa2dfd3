#include "model/chip/machine.h"

#include "model/board/clock.h"
#include "model/board/firmware.h"
#include "model/board/smm.h"
#include "model/chip/config.h"
#include "model/chip/errata.h"
#include "model/chip/msr.h"
#include "model/chip/profile.h"
#include "model/code/decode.h"
#include "model/core/apic.h"
#include "model/core/noise.h"
#include "model/state/faults.h"
#include <string.h>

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
        for (unsigned n = 0; errata[n].id; n++)
            if (!config->mended[n] && erratum_lists(errata[n].profiles, config->profile->name))
                errata_add(&cpu->errata, &errata[n], n);
        msr_reset(cpu);
        firmware_start_counters(cpu);
    }
}

/* Boot firmware does not know the processors yet, so it broadcasts its SIPIs. A booted program names one. */
void machine_start(struct cpu *cpu)
{
    const struct machine *machine = cpu->machine;

    if (!cpu->index || cpu->index != machine->config.fault[FAULT_DEAF_CPU])
        return;
    uint32_t command = machine->guest->apic_read(0, APIC_ICR);
    if (field(command, ICR_DELIVERY) == DELIVERY_STARTUP && !(command & ICR_SHORTHAND))
        cpu_stop(cpu);
}
