#include "efi/bare/cores.h"

#include "efi/bare/update.h"
#include "efi/pmu/driver.h"
#include "efi/x86/acpi.h"
#include "efi/x86/apic.h"
#include "efi/x86/instructions.h"
#include "efi/x86/paging.h"
#include "efi/x86/registers.h"
#include "efi/x86/smp.h"
#include "efi/x86/system_calls.h"
#include "efi/x86/traps.h"
#include "runner/cpu/tsc.h"
#include "runner/log/log.h"

#define RESTARTS_NAMED    8
#define SILENT_CPUS_NAMED 8
#define STACK_REACH       BIT(20) /* how far the firmware's stack may go either way from here */

Cpus cpus;
static bool lacks_low_page;

static bool list_cpus(const void *acpi_root)
{
    static uint32_t ids[MAX_CPUS];
    unsigned listed = acpi_processors(acpi_root, ids, MAX_CPUS);
    cpus.all = platform_allocate((listed + 1) * sizeof(Cpu));
    if (!cpus.all)
        return false;
    cpus.all[0].apic_id = apic_id();
    cpus.count = 1;
    for (unsigned i = 0; i < listed; i++)
        if (ids[i] != cpus.all[0].apic_id)
            cpus.all[cpus.count++].apic_id = ids[i];
    return true;
}

/* Such a core is not one with SMT off, and nothing is known of what its other thread does. */
static bool has_silent_sibling(const Cpu *cpu)
{
    unsigned bits = cpu->identity.thread_bits;
    for (const Cpu *other = cpus.all; other < cpus.all + cpus.count; other++)
        if (!other->started && other->apic_id >> bits == cpu->apic_id >> bits)
            return true;
    return false;
}

/* CPUID may promise two threads with SMT off: only a processor that answered counts. */
static void add_to_its_core(Machine *machine, Cpu *cpu)
{
    Core *core = machine->cores, *end = core + machine->core_count;
    while (core < end &&
           (core->threads[1] || !identity_same_core(&core->threads[0]->identity, &cpu->identity)))
        core++;
    machine->started++;
    if (core == end) {
        core->threads[0] = cpu;
        machine->core_count++;
    } else if (cpu->apic_id < core->threads[0]->apic_id) {
        core->threads[1] = core->threads[0];
        core->threads[0] = cpu;
    } else {
        core->threads[1] = cpu;
    }
}

typedef struct {
    const Identity *identity;
    Pmu pmu;
    const char *no_pmu;
    bool smi_counter;
} Survey;

static void open_pmu(void *argument)
{
    Survey *survey = argument;
    survey->no_pmu = pmu_open(&survey->pmu, survey->identity);
}

static void survey_thread(Cpu *cpu, void *argument)
{
    Survey *survey = argument;
    uint64_t smis;
    survey->identity = &cpu->identity;
    if (!cpu_guard(cpu, open_pmu, survey))
        survey->no_pmu = "an MSR that CPUID promises raises #GP";
    /* The SMI count came with Nehalem, and so did the third version of the PMU and counters of 48 bits. */
    survey->smi_counter = cpu->identity.intel && cpu->identity.pmu_version >= 3 &&
                          cpu->identity.counter_width >= 48 && cpu_try_rdmsr(cpu, MSR_SMI_COUNT, &smis);
}

static void survey_core(Core *core)
{
    static Survey survey;
    uint64_t busy = 0;
    for (unsigned i = 0; i < core_threads(core); i++) {
        core->apic_ids[i] = core->threads[i]->apic_id;
        if (core->no_pmu)
            continue;
        survey = (Survey){.no_pmu = "the processor did not answer"};
        smp_run(core->threads[i], boot_cpu(), survey_thread, &survey, SECOND);
        busy |= survey.pmu.busy;
        core->no_pmu = survey.no_pmu;
    }
    core->pmu = survey.pmu;
    core->pmu.identity = core->threads[0]->identity;
    core->pmu.busy = busy;
    core->traits = (Traits){
        .smt = core->threads[1],
        .no_smt = !core->threads[1] && !has_silent_sibling(core->threads[0]),
        .pebs = core->pmu.pebs_counters,
        .smi_count = survey.smi_counter,
        .any_thread = core->pmu.identity.any_thread,
    };
    const Driver *driver = core->pmu.driver;
    core->smi_event = !core->no_pmu && driver->smi_counter &&
                      driver->smi_counter(&core->pmu, NULL, 0).counter != NO_COUNTER;
    core->attempts = 4;
    core->gap_limit = (GapLimit){.percent = 25, .handler_us = 10};
    core->overhead.most = 8;
}

const char *cores_start(Machine *machine, const Platform *platform, const Library *updates)
{
    if (!apic_start())
        return "the local APIC is switched off";
    uintptr_t stack = (uintptr_t)__builtin_frame_address(0);
    if (!list_cpus(platform->acpi_root) || !paging_start() || !system_calls_start() ||
        !paging_map_device(apic_address()) || !paging_map(platform->image, platform->image_size) ||
        !paging_map(stack - MIN(stack, STACK_REACH), 2 * STACK_REACH))
        return "out of memory";
    machine->cores = platform_allocate(cpus.count * sizeof(Core));
    if (!machine->cores)
        return "out of memory";
    void *low_page = platform_low_page();
    lacks_low_page = !low_page;
    traps_start();
    identify(cpuid, &machine->identity);
    cpu_choose_registers(&machine->identity);

    /* A processor may take a second to prove silent, or to load its microcode. */
    log_alive(cpus.count * SECOND);
    Cpu *boot = boot_cpu();
    cpu_enter(boot);
    apic_enable();
    cpu_identify(boot);
    boot->started = true;
    if (low_page)
        smp_start(cpus.all, cpus.count, low_page);
    if (updates->size)
        update_apply(updates);
    machine->identity = boot->identity;
    machine->microcode = boot->microcode;
    machine->cpu_count = cpus.count;
    for (Cpu *cpu = cpus.all; cpu < cpus.all + cpus.count; cpu++)
        if (cpu->started)
            add_to_its_core(machine, cpu);
    for (unsigned i = 0; i < machine->core_count; i++)
        survey_core(&machine->cores[i]);
    cpu_leave();
    return NULL;
}

void cores_log_silent(void)
{
    if (lacks_low_page && cpus.count > 1) {
        log_say("note",
                "the machine's firmware leaves no memory below 1 MiB, where other processors have to start");
        return;
    }
    for (unsigned i = 0, named = 0; i < cpus.count && named < SILENT_CPUS_NAMED; i++) {
        if (!cpus.all[i].started) {
            log_say("note", "the processor with APIC ID %u did not start", cpus.all[i].apic_id);
            named++;
        }
    }
}

void cores_log_restarts(void)
{
    static unsigned named;
    for (Cpu *cpu = cpus.all; cpu < cpus.all + cpus.count; cpu++) {
        if (cpu->reported != cpu->restarts && (!cpu->started || named++ < RESTARTS_NAMED))
            log_say("note", "the processor with APIC ID %u stopped answering, and %s", cpu->apic_id,
                    cpu->started ? "was started again" : "was given up");
        cpu->reported = cpu->restarts;
    }
}
