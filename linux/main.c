/* One run under Linux (docs/linux.md): `pmuvet-linux [PLAN]` writes the log to its standard output. */
#include "linux/cores.h"
#include "linux/kernels.h"
#include "linux/signals.h"
#include "linux/threads.h"
#include "runner/cpu/tsc.h"
#include "runner/log/describe_machine.h"
#include "runner/log/log.h"
#include "runner/machine.h"
#include "runner/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_COMPLETE = 0, STATUS_USAGE = 2, STATUS_INCOMPLETE = 3 };

/* In seconds, for a program that carries no plan. */
#define LISTEN 3

/* What `pmuvet image --format linux` puts after the program and its plan. */
typedef struct {
    uint64_t plan_size;
    char magic[8];
} Trailer;

/* It spins, since an old processor's TSC stops while it is idle. */
static void delay(unsigned microseconds)
{
    for (uint64_t end = machine_wall_us() + microseconds; machine_wall_us() < end;)
        __builtin_ia32_pause();
}

/* Its `start` is NULL, and errno says why, if the file cannot be read. */
static Text map_file(const char *path)
{
    struct stat status;
    void *bytes = MAP_FAILED;
    int fd = open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &status))
        return (Text){0};
    if (!S_ISREG(status.st_mode))
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    else
        bytes = status.st_size ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
    close(fd);
    return bytes == MAP_FAILED ? (Text){0} : (Text){bytes, status.st_size};
}

static Text appended_plan(void)
{
    Text program = map_file("/proc/self/exe");
    Trailer trailer;
    if (program.length < sizeof trailer)
        return (Text){0};
    size_t end = program.length - sizeof trailer;
    memcpy(&trailer, program.start + end, sizeof trailer);
    if (!text_is((Text){trailer.magic, sizeof trailer.magic}, "PVPLAN01") || trailer.plan_size > end)
        return (Text){0};
    return (Text){program.start + end - trailer.plan_size, trailer.plan_size};
}

/* Returns the status for the `end` record. */
static const char *run(const Plan *plan, const Attempt *attempt)
{
    static Machine machine;
    if (!run_begin(run_new_boot_id(), attempt, "linux"))
        return "error";
    const char *failure = !kernels_start()   ? "there is no memory in which kernels may run"
                          : !signals_start() ? "signals cannot be caught"
                                             : cores_start(&machine);
    if (!failure && !threads_start(signals_start))
        failure = "a second thread cannot be started";
    if (failure) {
        log_say("error", "%s", failure);
        return "error";
    }
    tsc_set_khz(tsc_measure_khz(delay));
    describe_machine(&machine);
    if (plan->updates.size)
        log_say("note", "the plan's microcode is not loaded: that needs the stick");
    return run_cores(&machine);
}

int main(int argc, char **argv)
{
    static Attempt attempt;
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        (void)fputs(
            "Usage: pmuvet-linux [PLAN] >LOG\n"
            "Checks this machine's performance counters. For verdicts, give LOG to `pmuvet report`.\n",
            stderr);
        return STATUS_USAGE;
    }
    Text text = argc == 2 ? map_file(argv[1]) : appended_plan();
    if (argc == 2 && !text.start) {
        (void)fprintf(stderr, "pmuvet-linux: %s: %s\n", argv[1], strerror(errno));
        return STATUS_USAGE;
    }
    screen_say("pmuvet, build %s", build_id);
    const Plan *plan = run_open(text.start ? text : run_builtin_plan());
    if (argc == 1)
        run_listen(text.start ? plan->listen : LISTEN, &attempt);
    const char *status = run(plan, &attempt);
    run_end(status);
    screen_say("For verdicts, give the log to `pmuvet report`.");
    return strcmp(status, "complete") == 0 ? STATUS_COMPLETE : STATUS_INCOMPLETE;
}
