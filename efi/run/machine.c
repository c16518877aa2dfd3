#include "run/machine.h"

#include "run/update.h"
#include "x86/acpi.h"
#include "x86/apic.h"
#include "x86/clock.h"
#include "x86/paging.h"
#include "x86/registers.h"
#include "x86/smp.h"
#include "x86/traps.h"

#define CPU_ROOM    8192
#define STACK_REACH BIT(20) /* how far the firmware's stack may go either way from here */

static bool list_cpus(Machine *machine, const void *acpi_root)
{
    static uint32_t ids[CPU_ROOM];
    unsigned listed = acpi_processors(acpi_root, ids, CPU_ROOM);
    machine->cpus = platform_allocate((listed + 1) * sizeof(Cpu));
    if (!machine->cpus)
        return false;
    machine->cpus[0].apic_id = apic_id();
    machine->cpu_count = 1;
    for (unsigned i = 0; i < listed; i++)
        if (ids[i] != machine->cpus[0].apic_id)
            machine->cpus[machine->cpu_count++].apic_id = ids[i];
    return true;
}

/* CPUID may promise two threads with SMT off: only a processor that answered counts. */
static Cpu *sibling_of(const Machine *machine, const Cpu *cpu)
{
    for (Cpu *other = machine->cpus; other < machine->cpus + machine->cpu_count; other++)
        if (other != cpu && other->started && identity_same_core(&cpu->identity, &other->identity))
            return other;
    return NULL;
}

/* The first core of each type, or the first with two threads if there is one. */
static void choose_cores(Machine *machine)
{
    for (Cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        if (!cpu->started)
            continue;
        machine->started++;
        unsigned i = 0;
        while (i < machine->core_count &&
               machine->cores[i].threads[0]->identity.core_type != cpu->identity.core_type)
            i++;
        if (i == MACHINE_CORE_ROOM || machine->cores[i].threads[1])
            continue;
        Cpu *sibling = sibling_of(machine, cpu);
        if (i < machine->core_count && !sibling)
            continue;
        bool swap = sibling && sibling->identity.apic_id < cpu->identity.apic_id;
        machine->cores[i] =
            (Core){.boot = machine->cpus, .threads = {swap ? sibling : cpu, swap ? cpu : sibling}};
        machine->core_count = MAX(machine->core_count, i + 1);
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
    for (unsigned i = 0; i < 2 && core->threads[i] && !core->no_pmu; i++) {
        Cpu *cpu = core->threads[i];
        survey = (Survey){.no_pmu = "the processor did not answer"};
        smp_run(cpu, core->boot, survey_thread, &survey, SECOND);
        busy |= survey.pmu.busy;
        core->pmu = survey.pmu;
        core->no_pmu = survey.no_pmu;
        core->smi_counter = survey.smi_counter;
    }
    core->pmu.busy = busy;
    core->traits = (Traits){
        .smt = core->threads[1],
        .pebs = core->pmu.pebs_counters,
        .smi_count = core->smi_counter,
        .any_thread = core->pmu.identity.any_thread,
    };
}

const char *machine_start(Machine *machine, const Platform *platform, const Library *updates)
{
    if (!apic_start())
        return "the local APIC is switched off";
    uintptr_t stack = (uintptr_t)__builtin_frame_address(0);
    if (!list_cpus(machine, platform->acpi_root) || !paging_start() || !paging_map_device(apic_address()) ||
        !paging_map(platform->image, platform->image_size) ||
        !paging_map(stack - MIN(stack, STACK_REACH), 2 * STACK_REACH))
        return "out of memory";
    void *low_page = platform_low_page();
    traps_start();

    Cpu *boot = machine->cpus;
    cpu_enter(boot);
    apic_enable();
    cpu_identify(boot);
    boot->started = true;
    if (low_page)
        smp_start(machine->cpus, machine->cpu_count, low_page);
    if (updates->size)
        update_apply(machine, updates);
    choose_cores(machine);
    for (unsigned i = 0; i < machine->core_count; i++)
        survey_core(&machine->cores[i]);
    cpu_leave();
    return NULL;
}
