#include "run/describe.h"

#include "run/log.h"
#include "x86/apic.h"
#include "x86/clock.h"

#define SILENT_CPUS_NAMED 8

void describe_machine(const Machine *machine, const Platform *platform, const char *uart)
{
    const Cpu *boot = machine->cpus;
    const Identity *id = &boot->identity;
    Line *line = log_begin("machine");
    line_add_quoted(line, "vendor", id->vendor);
    line_add(line, " family=%u model=%u stepping=%u", id->family, id->model, id->stepping);
    line_add_quoted(line, "brand", id->brand);
    line_add(line, " microcode=0x%lx", boot->microcode);
    line_add_quoted(line, "hypervisor", id->hypervisor);
    line_add_quoted(line, "firmware", platform->firmware);
    line_add(line, " boot=%s cpus=%u started=%u apic=%s tsc_khz=%lu uart=%s", platform->name,
             machine->cpu_count, machine->started, apic_is_x2apic() ? "x2apic" : "xapic", clock_tsc_khz(),
             uart);
    log_commit();
    screen_say("%s: family 0x%x, model 0x%x, stepping %u, microcode 0x%lx", id->vendor, id->family, id->model,
               id->stepping, boot->microcode);
    if (id->hypervisor[0])
        screen_say("Not bare hardware: running under %s", id->hypervisor);

    for (unsigned i = 0, named = 0; i < machine->cpu_count && named < SILENT_CPUS_NAMED; i++) {
        if (!machine->cpus[i].started) {
            log_say("note", "the processor with APIC ID %u did not start", machine->cpus[i].apic_id);
            named++;
        }
    }
}

static void add_counters(Line *line, const char *key, uint64_t counters)
{
    line_add(line, " %s=", key);
    for (const char *comma = ""; counters; counters &= counters - 1, comma = ",") {
        unsigned counter = __builtin_ctzll(counters);
        line_add(line, counter < FIRST_FIXED ? "%s%u" : "%sf%u", comma, counter % FIRST_FIXED);
    }
}

void describe_core(const Core *core)
{
    const Pmu *pmu = &core->pmu;
    Line *line = log_begin("core");
    line_add(line, " name=");
    line_add_printable(line, core->traits.name);
    line_add(line, " type=%u apic=%u", core->threads[0]->identity.core_type, core->threads[0]->apic_id);
    if (core->threads[1])
        line_add(line, ",%u", core->threads[1]->apic_id);
    line_add(line, " smt=%s driver=%s", core->threads[1] ? "on" : "off",
             core->no_pmu ? "none" : pmu->driver->name);
    if (core->no_pmu) {
        line_add_quoted(line, "reason", core->no_pmu);
    } else {
        line_add(line, " version=%u width=%u", pmu->identity.pmu_version, pmu->identity.counter_width);
        add_counters(line, "general", pmu->counters & LOW_BITS(FIRST_FIXED));
        add_counters(line, "fixed", pmu->counters & ~LOW_BITS(FIRST_FIXED));
        add_counters(line, "busy", pmu->busy);
        if (pmu->pebs_counters)
            line_add(line, " pebs=%u", pmu->pebs_format);
        line_add(line, " smi=%s", core->smi_counter ? "counter" : "gaps");
    }
    if (core->traits.judge.length) {
        line_add(line, " -- ");
        line_add_printable(line, core->traits.judge);
    }
    log_commit();
    if (core->no_pmu)
        screen_say("No usable PMU: %s", core->no_pmu);
}
