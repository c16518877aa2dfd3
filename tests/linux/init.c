/* A Linux guest's only process: asks perf about a known loop, prints the answers, and powers off. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

enum { PAGE = 4096, RING_SIZE = 17 * PAGE, PREC_DIST = 0x1c0, UOPS_ISSUED = 0x10e, MOST_SHOWN = 16 };

/* Each has two instructions a turn. Only those of the second can fuse. */
void spin(uint64_t turns);
void spin_fusible(uint64_t turns);
extern const char spin_branch[], fusible_branch[], spin_end[];
__asm__(".text\n"
        "spin: mov %rdi, %rcx\n1: nop\nspin_branch: loop 1b\nret\n"
        "spin_fusible: dec %rdi\nfusible_branch: jnz spin_fusible\nspin_end: ret");

static void (*workload)(uint64_t turns) = spin;

static struct perf_event_attr instructions(uint64_t period)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .sample_period = period,
        .disabled = true,
        .exclude_kernel = true,
    };
}

/*
 * From 6.1, Linux's NetBurst driver writes a counter a second time with the value of the load before
 * (p4_pmu_set_period). So every event is used once, just after a twin that leaves the right value there.
 */
static int open_event(const char *name, struct perf_event_attr attr)
{
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (fd < 0) {
        printf("@%s errno=%d\n", name, errno);
        return fd;
    }
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    close(fd);
    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

static uint64_t measure(int fd, uint64_t turns)
{
    uint64_t count = 0;
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    workload(turns);
    ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
    return read(fd, &count, sizeof count) == sizeof count ? count : 0;
}

/* The least of some passes is one into which no timer or page fault fell. */
static uint64_t least(const char *name, struct perf_event_attr attr, uint64_t turns)
{
    uint64_t found = UINT64_MAX;
    for (int pass = 0, fd; pass < 3 && (fd = open_event(name, attr)) >= 0; pass++) {
        uint64_t count = measure(fd, turns);
        found = count < found ? count : found;
        close(fd);
    }
    return found;
}

static void count(const char *name, struct perf_event_attr attr, uint64_t turns)
{
    uint64_t once = least(name, attr, turns), twice = least(name, attr, 2 * turns);
    printf("@%s turns=%lu once=%lu twice=%lu\n", name, turns, once, twice);
}

static void print_samples(const char *name, const struct perf_event_mmap_page *ring, uint64_t total)
{
    const char *data = (const char *)ring + PAGE;
    unsigned samples = 0, inside = 0, exact = 0, at_branch = 0;
    printf("@%s count=%lu at=", name, total);
    for (uint64_t at = 0; at < ring->data_head;) {
        const struct {
            struct perf_event_header header;
            uint64_t ip, count;
        } *record = (const void *)(data + at);
        at += record->header.size;
        if (record->header.type != PERF_RECORD_SAMPLE)
            continue;
        if (samples++ < MOST_SHOWN && record->header.size == sizeof *record)
            printf("%lu,", record->count);
        inside += record->ip >= (uintptr_t)spin && record->ip < (uintptr_t)spin_end;
        at_branch += record->ip == (uintptr_t)spin_branch || record->ip == (uintptr_t)fusible_branch;
        exact += !!(record->header.misc & PERF_RECORD_MISC_EXACT_IP);
    }
    printf(" samples=%u inside=%u exact=%u at_branch=%u\n", samples, inside, exact, at_branch);
}

static void sample(const char *name, struct perf_event_attr attr, uint64_t turns)
{
    attr.sample_type = PERF_SAMPLE_IP | (attr.precise_ip ? 0 : PERF_SAMPLE_READ);
    int fd = open_event(name, attr);
    if (fd < 0)
        return;
    struct perf_event_mmap_page *ring = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring != MAP_FAILED) {
        print_samples(name, ring, measure(fd, turns));
        munmap(ring, RING_SIZE);
    }
    close(fd);
}

static struct perf_event_attr raw(uint64_t config, uint64_t period)
{
    struct perf_event_attr attr = instructions(period);
    attr.type = PERF_TYPE_RAW;
    attr.config = config;
    return attr;
}

/* The loop has one taken branch, so each entry of a sample's branch stack should be that one. */
static void print_branches(const struct perf_event_mmap_page *ring)
{
    unsigned samples = 0, entries = 0, right = 0;
    for (uint64_t at = 0; at < ring->data_head;) {
        const struct {
            struct perf_event_header header;
            uint64_t count;
            struct perf_branch_entry entries[];
        } *record = (const void *)((const char *)ring + PAGE + at);
        at += record->header.size;
        if (record->header.type != PERF_RECORD_SAMPLE)
            continue;
        samples++;
        entries += record->count;
        for (uint64_t i = 0; i < record->count; i++)
            right += record->entries[i].from == (uintptr_t)spin_branch &&
                     record->entries[i].to == (uintptr_t)spin_branch - 1;
    }
    printf("@branches samples=%u entries=%u right=%u\n", samples, entries, right);
}

static void sample_branches(void)
{
    struct perf_event_attr attr = instructions(10000);
    attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
    attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
    int fd = open_event("branches", attr);
    if (fd < 0)
        return;
    struct perf_event_mmap_page *ring = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring != MAP_FAILED) {
        measure(fd, 52500);
        print_branches(ring);
        munmap(ring, RING_SIZE);
    }
    close(fd);
}

static bool move_to(int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    return sched_setaffinity(0, sizeof only, &only) == 0;
}

/* The number at the start of a file, or 0 if there is no such file. */
static long number_in(const char *path)
{
    char text[32] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    long number = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    (void)fclose(file);
    return number;
}

/* On a hybrid chip, an event for the E-cores names their PMU. They come last. */
static void count_and_sample(int cpu)
{
    bool is_small = cpu >= number_in("/sys/devices/cpu_atom/cpus");
    uint64_t pmu = is_small ? number_in("/sys/devices/cpu_atom/type") : 0;
    struct perf_event_attr attr = instructions(0);

    printf("@cpu%d\n", cpu);
    attr.config |= pmu << PERF_PMU_TYPE_SHIFT;
    count("count", attr, 500000);
    attr.sample_period = 10000;
    sample("sample", attr, 100000);
    attr.sample_period = 10240;
    attr.precise_ip = 2;
    sample("pebs", attr, 107520);
}

/* Linux hands its command line's other words to init. */
int main(int argc, char **argv)
{
    mkdir("/sys", 0);
    mount("sysfs", "/sys", "sysfs", 0, NULL);
    /* Nothing else runs on this program's processor meanwhile. */
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});

    for (int cpu = 0; move_to(cpu); cpu++)
        count_and_sample(cpu);
    move_to(0);
    struct perf_event_attr attr = instructions(0);
    attr.exclude_kernel = false;
    count("overhead", attr, 1);

    if (argc > 1 && strcmp(argv[1], "broadwell") == 0) {
        sample("100", raw(PREC_DIST, 100), 1000);
        sample("160", raw(PREC_DIST, 160), 1000);
        sample("192", raw(PREC_DIST, 192), 1000);
        sample("200", raw(PREC_DIST, 200), 1000);
        count("unmodelled", raw(UOPS_ISSUED, 0), 1);
    }
    sample_branches();
    printf("@ibs type=%ld\n", number_in("/sys/devices/ibs_op/type"));
    sample("apart", instructions(10001), 100000);
    workload = spin_fusible;
    sample("fusible", instructions(10001), 100000);
    puts("@end");
    tcdrain(STDOUT_FILENO);
    return reboot(RB_POWER_OFF);
}
