#include "efi/bare/update.h"

#include "efi/x86/amd_microcode.h"
#include "efi/x86/smp.h"
#include "runner/cpu/tsc.h"
#include "runner/log/cpu_list.h"
#include "runner/log/log.h"

#define MSR_PLATFORM_ID  0x17
#define MSR_LOAD_UPDATE  0x79
#define MSR_PATCH_LOADER 0xc0010020U

static void load_intels(Cpu *cpu, const Library *updates)
{
    uint64_t platform = 0;
    cpu_try_rdmsr(cpu, MSR_PLATFORM_ID, &platform);
    Microcode found =
        microcode_find(updates->bytes, updates->size, cpu->identity.signature, field(platform, 52, 50));
    cpu->update.found = found.data;
    cpu->update.revision = found.revision;
    /* The sibling may have loaded it for both. */
    cpu_identify(cpu);
    if (found.data && found.revision > (int32_t)cpu->microcode) {
        __asm__ volatile("wbinvd" : : : "memory"); /* BDF90: Broadwell servers can hang on dirty caches */
        cpu_try_wrmsr(cpu, MSR_LOAD_UPDATE, (uintptr_t)found.data);
    }
}

/* Like Linux, it loads on both siblings, as a patch can have a part for each thread. */
static void load_amds(Cpu *cpu, const Library *updates)
{
    Microcode found =
        amd_microcode_find(updates->bytes, updates->size, cpu->identity.signature, cpu->microcode);
    cpu->update.found = found.data;
    cpu->update.revision = found.revision;
    if (!found.data || found.revision <= (int32_t)cpu->microcode)
        return;
    cpu_try_wrmsr(cpu, MSR_PATCH_LOADER, (uintptr_t)found.data);
    /* Linux does this on family 17h (__apply_microcode_amd). It harms no other. */
    __asm__ volatile("invlpg (%0); invlpg (%1)"
                     :
                     : "r"(found.data), "r"(found.data + found.size - 1)
                     : "memory");
}

static void load(Cpu *cpu, void *updates)
{
    cpu->update.before = cpu->microcode;
    if (cpu->identity.intel)
        load_intels(cpu, updates);
    else if (cpu->identity.pmu == PMU_AMD)
        load_amds(cpu, updates);
}

static void identify_again(Cpu *cpu, void *unused)
{
    (void)unused;
    cpu_identify(cpu);
}

/* One processor at a time, with the others halted, as the SDM asks. */
void update_apply(const Library *updates)
{
    const Job jobs[] = {load, identify_again};
    for (size_t i = 0; i < LENGTH(jobs); i++)
        for (Cpu *cpu = cpus.all; cpu < cpus.all + cpus.count; cpu++)
            if (cpu->started)
                smp_run(cpu, boot_cpu(), jobs[i], (void *)updates, 10 * SECOND);
}

static const char *result(const Cpu *cpu)
{
    if (!cpu->started)
        return "no-answer";
    if (!cpu->update.found)
        return "no-match";
    if ((int32_t)cpu->update.before >= cpu->update.revision)
        return "current";
    return (int32_t)cpu->microcode == cpu->update.revision ? "applied" : "refused";
}

static bool agree(const Cpu *a, const Cpu *b)
{
    return a->update.before == b->update.before && a->microcode == b->microcode && result(a) == result(b);
}

static void log_alike(const Cpu *first)
{
    cpu_list_clear();
    for (const Cpu *cpu = first; cpu < cpus.all + cpus.count; cpu++)
        if (agree(cpu, first))
            cpu_list_add(cpu->apic_id);
    while (cpu_list_left()) {
        Line *line = log_begin("microcode");
        cpu_list_print(line, "cpus", MAX_CPUS);
        line_add(line, " before=0x%lx after=0x%lx result=%s", first->update.before, first->microcode,
                 result(first));
        log_commit();
    }
}

void update_log(void)
{
    for (const Cpu *cpu = cpus.all; cpu < cpus.all + cpus.count; cpu++) {
        const Cpu *first = cpus.all;
        while (!agree(first, cpu))
            first++;
        if (first == cpu)
            log_alike(cpu);
    }
    screen_say("Microcode update: %s", result(boot_cpu()));
}
