#include "linux/cores.h"

#include "linux/access.h"
#include "linux/count.h"
#include "linux/events.h"
#include "linux/kernels.h"
#include "linux/kinds.h"
#include "linux/readings.h"
#include "linux/sample_rate.h"
#include "linux/sysfs.h"
#include "linux/threads.h"
#include "runner/log/log.h"
#include "runner/machine.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#define CPU_FOLDER "/sys/devices/system/cpu"
#define MAX_KINDS  8

/* About 30 microseconds, against a timer tick in every thousand. */
#define LONGEST_COUNT 100000

/* A hybrid chip has one for each type of core (arch/x86/events/intel/core.c, intel_hybrid_pmu_type_map). */
static const char *const pmu_names[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"};

static CpuSet allowed;
static uint64_t sample_rate;

int64_t cores_paranoid_level(void)
{
    return sysfs_number(sysfs_read("/proc/sys/kernel/perf_event_paranoid"), 2);
}

/* Takes the first of `left` and its next sibling. */
static void take_threads(Core *core, CpuSet *left)
{
    static Cpu cpus[MAX_CPUS];
    unsigned first = 0;
    while (!cpu_set_has(left, first))
        first++;
    CpuSet siblings = sysfs_list(sysfs_read(CPU_FOLDER "/cpu%u/topology/thread_siblings_list", first));
    for (unsigned cpu = first, count = 0; cpu < MAX_CPUS && count < 2; cpu++) {
        if (cpu != first && !(cpu_set_has(left, cpu) && cpu_set_has(&siblings, cpu)))
            continue;
        CPU_CLR_S(cpu, sizeof *left, left->parts);
        core->os_numbers[count] = cpus[cpu].number = cpu;
        core->threads[count++] = &cpus[cpu];
    }
    core->traits =
        (Traits){.smt = core->threads[1], .no_smt = cpu_set_count(&siblings) < 2, .under_linux = true};
}

static const char *identify_threads(Core *core, const PerfPmu *perf)
{
    for (unsigned i = core_threads(core); i--;) {
        core->threads[i]->pmu = perf;
        if (!threads_pin(core->threads[i]))
            return "this process may not pin itself to a processor; allow it sched_setaffinity";
        identify(cpuid, &core->pmu.identity);
        core->apic_ids[i] = core->threads[i]->apic_id = core->pmu.identity.apic_id;
    }
    return NULL;
}

/* Each file of the PMU's `format` folder names some bits, as in "config:0-7,32-35". */
static uint64_t config_bits(const char *pmu)
{
    static const char prefix[] = "config:";
    char path[sizeof PMU_FOLDER + 32];
    uint64_t bits = 0;
    (void)snprintf(path, sizeof path, PMU_FOLDER "/%s/format", pmu);
    DIR *folder = opendir(path);
    for (const struct dirent *file; folder && (file = readdir(folder));) {
        const char *text = sysfs_read("%s/%s", path, file->d_name);
        CpuSet listed = sysfs_list(strncmp(text, prefix, strlen(prefix)) ? "" : text + strlen(prefix));
        for (unsigned bit = 0; bit < 64; bit++)
            bits |= cpu_set_has(&listed, bit) ? BIT(bit) : 0;
    }
    if (folder)
        closedir(folder);
    return bits;
}

static const char *survey(Core *core, PerfPmu *perf)
{
    /* A Linux runner's siblings have no counters, and it runs AnyThread only where there is no sibling. */
    static const PmuFamily intel = {.name = "intel", .sees = pmu_sees_own_thread},
                           amd = {.name = "amd", .sees = pmu_sees_own_thread},
                           zhaoxin = {.name = "zhaoxin", .sees = pmu_sees_own_thread};
    Pmu *pmu = &core->pmu;
    const char *reason = access_denied(perf, &pmu->identity);
    if (reason)
        return reason;
    perf->config_bits = config_bits(perf->name);
    perf->identity = pmu->identity;
    /* Linux has no code for PREC_DIST on E-cores, or on models that it does not know (intel/core.c). */
    const char *model = sysfs_read(PMU_FOLDER "/%s/caps/pmu_name", perf->name);
    perf->prec_dist =
        pmu->identity.core_type != E_CORE && !strstr(model, "generic") && !strstr(model, "mont");
    /*
     * On a hybrid chip that it does not know, Linux has one PMU with the counters of leaf 0xA. It would put
     * its name for any other fixed counter on a general one, as if that were an event.
     */
    if (pmu->identity.hybrid && perf->name == pmu_names[0])
        perf->unknown = (uint64_t)~pmu->identity.common_fixed_counters << FIRST_FIXED & ~BIT(ANY_COUNTER);
    pmu->family = pmu->identity.intel ? &intel : pmu->identity.pmu == PMU_ZHAOXIN ? &zhaoxin : &amd;
    reason = events_survey(perf, pmu);
    if (reason)
        return reason;
    /* AMD's precise events are IBS, which is no counter. */
    if (pmu->identity.intel && sysfs_number(sysfs_read(PMU_FOLDER "/%s/caps/max_precise", perf->name), 0))
        pmu->pebs_counters = pmu->counters;
    core->traits.pebs = pmu->pebs_counters;
    core->traits.any_thread = pmu->identity.any_thread;
    core->attempts = 12;
    /* Other processes on the sibling and a changing clock slow a window, and a hypervisor slows a handler. */
    core->gap_limit = (GapLimit){.percent = 300, .handler_us = 200, .spare_runs = READINGS - 1};
    core->overhead = kernels_overhead(perf->rdpmc);
    core->longest_count = LONGEST_COUNT;
    return NULL;
}

/* Linux offers the same on every core of a kind, and each survey keeps an event open. */
static void copy_survey(Core *core, const Core *surveyed)
{
    Core own = *core;
    *core = *surveyed;
    memcpy((void *)core->threads, (const void *)own.threads, sizeof own.threads);
    memcpy(core->apic_ids, own.apic_ids, sizeof own.apic_ids);
    memcpy(core->os_numbers, own.os_numbers, sizeof own.os_numbers);
    core->pmu.identity = own.pmu.identity;
    core->traits.smt = own.traits.smt;
    core->traits.no_smt = own.traits.no_smt;
}

static void add_kind(Machine *machine, const char *name, CpuSet left)
{
    static PerfPmu pmus[MAX_KINDS];
    static unsigned kinds;
    if (kinds == MAX_KINDS)
        return;
    PerfPmu *perf = &pmus[kinds++];
    *perf = (PerfPmu){name, .type = name ? sysfs_number(sysfs_read(PMU_FOLDER "/%s/type", name), 0) : 0};
    for (const Core *surveyed = NULL; cpu_set_count(&left);) {
        Core *core = &machine->cores[machine->core_count++];
        log_alive(0); /* on a busy machine, each move to a processor waits for its turn */
        take_threads(core, &left);
        core->no_pmu = identify_threads(core, perf);
        if (!core->no_pmu && surveyed) {
            copy_survey(core, surveyed);
        } else if (!core->no_pmu) {
            core->no_pmu = survey(core, perf);
            surveyed = core;
        }
    }
}

/* A processor that this process cannot reach is of no kind, and its survey says why. */
static void identify_cpu(unsigned number, Identity *identity)
{
    static Cpu cpu;
    log_alive(0);
    cpu.number = number;
    *identity = (Identity){0};
    if (threads_pin(&cpu))
        identify(cpuid, identity);
}

/* One of Linux's PMUs may cover several kinds: Linux 6.12 has no cpu_lowpower for Arrow Lake-H's third. */
static void add_cores(Machine *machine, const char *name, const CpuSet *own)
{
    CpuSet left;
    CPU_AND_S(sizeof left, left.parts, own->parts, allowed.parts);
    if (!machine->identity.hybrid)
        add_kind(machine, name, left);
    while (machine->identity.hybrid && cpu_set_count(&left))
        add_kind(machine, name, kinds_take_first(&left, identify_cpu));
}

/* Anyone may read these. The serial numbers beside them are root's. */
static void read_board(Board *board)
{
    static const char *const files[BOARD_NAMES] = {
        [SYSTEM_VENDOR] = "sys_vendor", [SYSTEM_NAME] = "product_name", [BOARD_VENDOR] = "board_vendor",
        [BOARD_NAME] = "board_name",    [BIOS_VENDOR] = "bios_vendor",  [BIOS_VERSION] = "bios_version",
        [BIOS_DATE] = "bios_date",
    };
    for (unsigned i = 0; i < BOARD_NAMES; i++) {
        Text text = text_of(sysfs_read("/sys/class/dmi/id/%s", files[i]));
        board_set_name(board, i, text_split(&text, "\n"));
    }
}

const char *cores_start(Machine *machine)
{
    if (sched_getaffinity(0, sizeof allowed, allowed.parts))
        return "Linux does not say which processors this process may use";
    CpuSet online = sysfs_list(sysfs_read(CPU_FOLDER "/online"));
    machine->started = cpu_set_count(&allowed);
    machine->cpu_count = MAX(cpu_set_count(&online), machine->started);
    machine->microcode = sysfs_number(sysfs_field(sysfs_read("/proc/cpuinfo"), "microcode"), 0);
    identify(cpuid, &machine->identity);
    read_board(&machine->board);
    sample_rate = sample_rate_start();
    machine->cores = machine_allocate(machine->started * sizeof(Core));
    if (!machine->cores)
        return "out of memory";
    for (size_t i = 0; i < LENGTH(pmu_names); i++) {
        if (!*sysfs_read(PMU_FOLDER "/%s/type", pmu_names[i]))
            continue;
        CpuSet own = sysfs_list(sysfs_read(PMU_FOLDER "/%s/cpus", pmu_names[i]));
        add_cores(machine, pmu_names[i], i ? &own : &allowed);
    }
    if (!machine->core_count)
        add_kind(machine, NULL, allowed);
    return NULL;
}

void machine_describe(Line *line)
{
    struct utsname names = {0};
    uname(&names);
    line_add(line, " boot=linux");
    line_add_quoted(line, "linux", names.release);
    line_add(line, " paranoid=%ld sample_rate=%lu", cores_paranoid_level(), sample_rate);
}

void machine_describe_core(const Core *core, Line *line)
{
    line_add(line, " os_cpus=%u", core->threads[0]->number);
    if (core->threads[1])
        line_add(line, ",%u", core->threads[1]->number);
    else if (!core->traits.no_smt)
        line_add(line, " barred=1");
    line_add(line, " read=%s interrupts=%s", core->threads[0]->pmu->rdpmc ? "rdpmc" : "read",
             count_sees_interrupts() ? "seen" : "unseen");
}
