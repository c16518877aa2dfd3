#include "linux/access.h"

#include "linux/events.h"
#include "linux/sysfs.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * Linux's own levels end here. At Debian's 3 and Ubuntu's 4, perf_event_open first asks for CAP_SYS_ADMIN in
 * the initial user namespace (their kernel/events/core.c, perf_paranoid_any).
 */
#define HIGHEST_USABLE_LEVEL 2
#define KILLED               (-1)

/* The errno of opening an event that needs no PMU. A child tries it, since a seccomp filter may kill. */
static int try_perf(void)
{
    int status;
    pid_t child = fork();
    if (!child) {
        struct perf_event_attr attr = {
            .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .exclude_kernel = true};
        prctl(PR_SET_DUMPABLE, 0);
        _exit(events_open_one(&attr, -1) < 0 ? errno : 0);
    }
    if (child < 0 || waitpid(child, &status, 0) != child)
        return 0; /* the first real event will tell */
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED;
}

static Line *another(Line *causes)
{
    line_add(causes, causes->length ? ". Also, " : "");
    return causes;
}

static void explain_absence(Line *causes, const Identity *identity)
{
    if (access("/sys/bus", F_OK))
        line_add(another(causes), "/sys is not mounted; mount it");
    else if (access(PMU_FOLDER, F_OK))
        line_add(another(causes),
                 "this Linux shows no perf events; use one with CONFIG_PERF_EVENTS, or the stick");
    else if (identity->hypervisor[0])
        line_add(another(causes),
                 "the hypervisor (%s) gives this machine no counters; turn on its virtual PMU (QEMU: -cpu "
                 "host,pmu=on), or run on its host",
                 identity->hypervisor);
    else
        line_add(another(causes), "Linux has no driver for this processor's counters; `dmesg | grep "
                                  "'Performance Events'` says why. Use a newer Linux, or the stick");
}

void access_explain_refusal(Line *causes, Refusal refusal)
{
    bool restricted = refusal.level > HIGHEST_USABLE_LEVEL;
    /* The level's own answer is EACCES, so any other comes from something in front of it. */
    bool by_level = restricted && refusal.error == EACCES;
    /* Docker's filter lets the call through with either capability (moby/profiles, seccomp/default.json). */
    if (refusal.filtered && !by_level)
        line_add(
            another(causes),
            "a seccomp filter forbids perf_event_open; run outside the container or sandbox, or let it make "
            "that call (Docker: --cap-add %s)",
            restricted ? "SYS_ADMIN" : "PERFMON");
    else if (!by_level)
        line_add(another(causes), "perf_event_open fails (%s); see that no security module forbids it",
                 refusal.error == KILLED ? "the process is killed" : strerror(refusal.error));
    if (restricted)
        line_add(
            another(causes),
            "perf_event_paranoid is %ld, at which Debian and Ubuntu want CAP_SYS_ADMIN, and CAP_PERFMON is "
            "not enough; run `sudo sysctl kernel.perf_event_paranoid=%d` outside any container, or %s "
            "--cap-add SYS_ADMIN, which does nothing for a rootless one",
            refusal.level, HIGHEST_USABLE_LEVEL,
            refusal.as_root ? "start this container with" : "run as root. A container also needs");
}

const char *access_denied(const PerfPmu *pmu, const Identity *identity)
{
    static Line causes;
    line_clear(&causes);
    if (!pmu->name)
        explain_absence(&causes, identity);
    else if (identity->pmu == PMU_NETBURST)
        line_add(&causes, "Linux's NetBurst driver takes no plain register values; use the stick");
    else if (identity->pmu == PMU_NONE)
        line_add(&causes, "pmuvet does not know the counters of this %s processor", identity->vendor);
    int error = try_perf();
    bool filtered = sysfs_number(sysfs_field(sysfs_read("/proc/self/status"), "Seccomp"), 0);
    if (error)
        access_explain_refusal(&causes, (Refusal){error, cores_paranoid_level(), filtered, !geteuid()});
    return causes.length ? causes.text : NULL;
}
