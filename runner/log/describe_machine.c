#include "runner/log/describe_machine.h"

#include "runner/cpu/tsc.h"
#include "runner/log/cpu_list.h"
#include "runner/log/log.h"
#include "runner/machine.h"

/* Linux's numbers follow no pattern, so they take some characters each. */
#define OS_NUMBERS_IN_A_RECORD 400

static void describe_board(const Board *board, Line *line)
{
    static const char *const keys[BOARD_NAMES] = {
        [SYSTEM_VENDOR] = "system_vendor", [SYSTEM_NAME] = "system",
        [BOARD_VENDOR] = "board_vendor",   [BOARD_NAME] = "board",
        [BIOS_VENDOR] = "bios_vendor",     [BIOS_VERSION] = "bios",
        [BIOS_DATE] = "bios_date",
    };
    for (size_t i = 0; i < BOARD_NAMES; i++)
        if (board->names[i][0])
            line_add_quoted(line, keys[i], board->names[i]);
    Date date = machine_date();
    if (date.year)
        line_add(line, " date=%04u-%02u-%02uT%02u:%02u:%02u", date.year, date.month, date.day, date.hour,
                 date.minute, date.second);
}

void describe_machine(const Machine *machine)
{
    const Identity *id = &machine->identity;
    Line *line = log_begin("machine");
    line_add_quoted(line, "vendor", id->vendor);
    line_add(line, " family=%u model=%u stepping=%u", id->family, id->model, id->stepping);
    line_add_quoted(line, "brand", id->brand);
    line_add(line, " microcode=0x%lx", machine->microcode);
    line_add_quoted(line, "hypervisor", id->hypervisor);
    line_add(line, " cpus=%u started=%u tsc_khz=%lu", machine->cpu_count, machine->started, tsc_khz());
    machine_describe(line);
    describe_board(&machine->board, line);
    log_commit();
    screen_say("%s: family 0x%x, model 0x%x, stepping %u, microcode 0x%lx", id->vendor, id->family, id->model,
               id->stepping, machine->microcode);
    if (id->hypervisor[0])
        screen_say("Not bare hardware: running under %s", id->hypervisor);
}

/* Those of one kind, and without a usable PMU for one reason or with one. */
static bool are_listed_together(const Core *a, const Core *b)
{
    return core_same_kind(a, b) && a->no_pmu == b->no_pmu;
}

static void describe_alike(const Machine *machine, const Core *first)
{
    static uint32_t os_numbers[MAX_CPUS];
    const Identity *id = &first->pmu.identity;
    cpu_list_clear();
    for (const Core *core = first; core < machine->cores + machine->core_count; core++) {
        for (unsigned i = 0; are_listed_together(core, first) && i < core_threads(core); i++) {
            os_numbers[cpu_list_left()] = core->os_numbers[i];
            cpu_list_add(core->apic_ids[i]);
        }
    }
    for (const uint32_t *next = os_numbers; cpu_list_left();) {
        Line *line = log_begin("processors");
        line_add(line, " type=%u native=%u thread_bits=%u package_bits=%u", id->core_type, id->native_model,
                 id->thread_bits, id->package_bits);
        unsigned count =
            cpu_list_print(line, "apic", first->traits.under_linux ? OS_NUMBERS_IN_A_RECORD : MAX_CPUS);
        for (unsigned i = 0; first->traits.under_linux && i < count; i++)
            line_add(line, i ? ",%u" : " os_cpus=%u", *next++);
        if (first->no_pmu)
            line_add_quoted(line, "reason", first->no_pmu);
        log_commit();
    }
}

void describe_processors(const Machine *machine)
{
    for (const Core *core = machine->cores; core < machine->cores + machine->core_count; core++) {
        const Core *first = machine->cores;
        while (!are_listed_together(first, core))
            first++;
        if (first == core)
            describe_alike(machine, core);
    }
}

void describe_counter(Line *line, unsigned counter)
{
    line_add(line, counter < FIRST_FIXED ? "%u" : "f%u", counter % FIRST_FIXED);
}

static void add_counters(Line *line, const char *key, uint64_t counters)
{
    line_add(line, " %s=", key);
    for (const char *comma = ""; counters; counters &= counters - 1, comma = ",") {
        line_add(line, "%s", comma);
        describe_counter(line, __builtin_ctzll(counters));
    }
}

void describe_core(const Core *core)
{
    const Pmu *pmu = &core->pmu;
    Line *line = log_begin("core");
    line_add(line, " name=");
    line_add_printable(line, core->traits.name);
    line_add(line, " number=%u type=%u native=%u apic=%u", core->number, pmu->identity.core_type,
             pmu->identity.native_model, core->apic_ids[0]);
    if (core->threads[1])
        line_add(line, ",%u", core->apic_ids[1]);
    line_add(line, " smt=%s driver=%s", core->traits.no_smt ? "off" : "on",
             core->no_pmu ? "none" : pmu->family->name);
    if (core->no_pmu) {
        line_add_quoted(line, "reason", core->no_pmu);
    } else {
        line_add(line, " version=%u width=%u", pmu->identity.pmu_version, pmu->identity.counter_width);
        add_counters(line, "general", pmu->counters & LOW_BITS(FIRST_FIXED));
        add_counters(line, "fixed", pmu->counters & ~LOW_BITS(FIRST_FIXED));
        add_counters(line, "busy", pmu->busy);
        line_add(line, " smi=%s", core->traits.smi_count ? "counter" : core->smi_event ? "event" : "gaps");
        machine_describe_core(core, line);
    }
    if (core->traits.judge.length) {
        line_add(line, " -- ");
        line_add_printable(line, core->traits.judge);
    }
    log_commit();
    if (core->no_pmu)
        screen_say("No usable PMU: %s", core->no_pmu);
}
