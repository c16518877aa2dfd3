/*
 * The first process under `--boot linux`: runs the runner as a user would, beside a busy process, and powers
 * off. Under `--hypervisor kvm` it loads KVM and runs the monitor instead. Its arguments are the words after
 * `--` on Linux's command line (host/pmuvet/targets/guest.py).
 */
#include "linux/guest/busy.h"
#include "linux/guest/modules.h"
#include "linux/guest/require.h"
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUNNER        "/pmuvet-linux"
#define PLAN          "/plan.txt"
#define MONITOR       "/vmm"
#define RUNNER_STDERR "/stderr.txt"
#define SAMPLE_RATE   "/proc/sys/kernel/perf_event_max_sample_rate"
#define CPU_PERCENT   "/proc/sys/kernel/perf_cpu_time_max_percent"

/* Simulated processors take turns, so an interrupt can seem slow enough for perf to lower the sample rate. */
#define NO_TIME_LIMIT "0"

enum { NOBODY = 65534, STATUS_INCOMPLETE = 3 };

struct settings {
    const char *paranoid, *cpu_percent;
    const char *rdpmc, *sample_rate; /* NULL leaves Linux's default */
    unsigned long cpus;              /* the runner's affinity, or 0 for all */
    bool root, kvm;
};

static const char *value_of(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static struct settings parse(int argc, char **argv)
{
    /* Linux's own default. Debian's is 3, which forbids perf_event_open to users. */
    struct settings settings = {.paranoid = "2", .cpu_percent = NO_TIME_LIMIT};

    for (int i = 1; i < argc; i++) {
        const char *paranoid = value_of(argv[i], "paranoid="), *rdpmc = value_of(argv[i], "rdpmc=");
        const char *cpus = value_of(argv[i], "cpus="), *sample_rate = value_of(argv[i], "sample_rate=");
        const char *cpu_percent = value_of(argv[i], "cpu_percent=");
        if (paranoid)
            settings.paranoid = paranoid;
        else if (rdpmc)
            settings.rdpmc = rdpmc;
        else if (sample_rate)
            settings.sample_rate = sample_rate;
        else if (cpu_percent)
            settings.cpu_percent = cpu_percent;
        else if (cpus)
            settings.cpus = strtoul(cpus, NULL, 0);
        else if (strcmp(argv[i], "root") == 0)
            settings.root = true;
        else if (strcmp(argv[i], "kvm") == 0)
            settings.kvm = true;
    }
    return settings;
}

static void mount_at(const char *type, const char *path)
{
    require((mkdir(path, 0555) == 0 || errno == EEXIST) && mount(type, path, type, 0, NULL) == 0, path);
}

static void set(const char *path, const char *text)
{
    int file = open(path, O_WRONLY);
    require(file >= 0 && write(file, text, strlen(text)) >= 0, path);
    close(file);
}

/* A hybrid chip has a PMU for each type of core. */
static void set_rdpmc(const char *text)
{
    glob_t found;
    require(glob("/sys/bus/event_source/devices/cpu*/rdpmc", GLOB_NOCHECK, NULL, &found) == 0, "glob");
    for (size_t i = 0; i < found.gl_pathc; i++)
        set(found.gl_pathv[i], text);
    globfree(&found);
}

static void set_affinity(unsigned long mask)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (unsigned cpu = 0; cpu < sizeof mask * CHAR_BIT; cpu++)
        if (mask >> cpu & 1)
            CPU_SET(cpu, &cpus);
    require(sched_setaffinity(0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

static _Noreturn void become_runner(const struct settings *settings)
{
    int errors = open(RUNNER_STDERR, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    require(errors >= 0 && dup2(errors, STDERR_FILENO) >= 0, RUNNER_STDERR);
    if (settings->cpus)
        set_affinity(settings->cpus);
    if (!settings->root)
        require(setgid(NOBODY) == 0 && setuid(NOBODY) == 0, "dropping root");
    execl(RUNNER, RUNNER, PLAN, NULL);
    require(false, RUNNER);
    finish();
}

static void show(const char *path)
{
    FILE *file = fopen(path, "r");
    if (file) {
        for (int byte; (byte = getc(file)) != EOF;)
            (void)putchar(byte);
        (void)fclose(file);
    }
}

static void explain(int status)
{
    show(RUNNER_STDERR);
    if (WIFSIGNALED(status))
        printf("\ninit: the runner was killed by signal %d\n", WTERMSIG(status));
    else
        printf("\ninit: the runner exited with status %d\n", WEXITSTATUS(status));
}

static pid_t fork_or_finish(void)
{
    pid_t child = fork();
    require(child >= 0, "fork");
    return child;
}

static _Noreturn void host_a_guest(void)
{
    mount_at("devtmpfs", "/dev");
    set(CPU_PERCENT, NO_TIME_LIMIT);
    modules_load();
    pid_t monitor = fork_or_finish();
    if (monitor == 0)
        require(execl(MONITOR, MONITOR, NULL) == 0, MONITOR);

    int status = 0;
    require(waitpid(monitor, &status, 0) == monitor, "waitpid");
    if (WIFSIGNALED(status))
        give_up("the monitor was killed by signal %d", WTERMSIG(status));
    finish();
}

int main(int argc, char **argv)
{
    /* Anywhere else it would change the machine's settings and switch it off. */
    if (getpid() != 1) {
        (void)fputs("This is the init of `pmuvet run --boot linux`, and runs only as process 1.\n", stderr);
        return EXIT_FAILURE;
    }
    struct settings settings = parse(argc, argv);

    mount_at("proc", "/proc");
    mount_at("sysfs", "/sys");
    if (settings.kvm)
        host_a_guest();
    /* Any message could land inside a record, and an unclaimed NMI's has the top level (kernel/nmi.c). */
    set("/proc/sys/kernel/printk", "0");
    set("/proc/sys/kernel/perf_event_paranoid", settings.paranoid);
    if (settings.sample_rate)
        set(SAMPLE_RATE, settings.sample_rate);
    set(CPU_PERCENT, settings.cpu_percent);
    if (settings.rdpmc)
        set_rdpmc(settings.rdpmc);

    if (fork_or_finish() == 0)
        busy_run();
    pid_t runner = fork_or_finish();
    if (runner == 0)
        become_runner(&settings);

    int status = 0;
    require(waitpid(runner, &status, 0) == runner, "waitpid");
    if (!WIFEXITED(status) || (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != STATUS_INCOMPLETE))
        explain(status);
    if (settings.sample_rate) {
        printf("The sample rate is now ");
        show(SAMPLE_RATE);
    }
    finish();
}
