/* The Linux runner's parts that need no PMU. */
#include "linux/access.h"
#include "linux/kinds.h"
#include "linux/readings.h"
#include "linux/sysfs.h"
#include "linux/throttle.h"
#include "tests/firmware/expect.h"

#include <errno.h>
#include <string.h>

static int64_t chosen(int64_t quickest, int64_t second, int64_t third)
{
    Reading first[READINGS] = {{{second}, 120}, {{third}, 130}, {{quickest}, 100}};
    Reading later[READINGS] = {{{7, second}, 120}, {{8, third}, 130}, {{9, quickest}, 100}};
    EXPECT(readings_choose(first).counts[0] == readings_choose(later).counts[1]);
    return readings_choose(first).counts[0];
}

/* As on Arrow Lake-H, the last two have the E-cores' type and another native model. */
static void identify_cpu(unsigned number, Identity *identity)
{
    *identity = (Identity){.core_type = number < 6 ? 0x40 : 0x20, .native_model = number < 14 ? 3 : 2};
}

static void kinds_of_core(void)
{
    static const char *const expected[] = {"4-5", "6,13", "14-15"};
    CpuSet left = sysfs_list("4-6,13-15");
    for (size_t i = 0; i < LENGTH(expected); i++) {
        CpuSet kind = kinds_take_first(&left, identify_cpu), wanted = sysfs_list(expected[i]);
        EXPECT(CPU_EQUAL_S(sizeof kind, kind.parts, wanted.parts));
    }
    EXPECT(!cpu_set_count(&left));
}

static bool advises(Refusal refusal, const char *words)
{
    static Line causes;
    line_clear(&causes);
    access_explain_refusal(&causes, refusal);
    return strstr(causes.text, words);
}

static void advice_on_refusals(void)
{
    Refusal docker = {EPERM, 2, .filtered = true, .as_root = true};
    EXPECT(advises(docker, "--cap-add PERFMON") && !advises(docker, "SYS_ADMIN"));
    for (docker.level = 3; docker.level <= 4; docker.level++)
        EXPECT(advises(docker, "(Docker: --cap-add SYS_ADMIN)") && !advises(docker, "--cap-add PERFMON"));
    Refusal with_perfmon = {EACCES, 3, .filtered = true, .as_root = true}, user = {EACCES, .level = 3};
    EXPECT(advises(with_perfmon, "--cap-add SYS_ADMIN") && !advises(with_perfmon, "seccomp") &&
           !advises(with_perfmon, "run as root"));
    EXPECT(advises(user, "perf_event_paranoid=2") && advises(user, "run as root"));
    EXPECT(advises((Refusal){EACCES, .level = 2}, "security module") && !advises(user, "security module"));
}

static void limits_on_sampling(void)
{
    Throttle usual = {100000, 25, 250}, low = {1000, 25, 250};
    EXPECT(throttle_most_interrupts(usual) == 399 && throttle_most_interrupts(low) == 3);
    EXPECT(throttle_most_interrupts((Throttle){1000, 25, 300}) == 3);
    EXPECT(throttle_most_interrupts((Throttle){1000, 25, 1000}) == 0);
    EXPECT(throttle_rate_for_interrupts(low, 3) == 1000);
    EXPECT(throttle_allowed_ns(usual) == 2500 && throttle_allowed_ns(low) == 250000);
    EXPECT(throttle_allowed_ns((Throttle){1000, 0, 250}) == UINT64_MAX);
    EXPECT(throttle_allowed_ns((Throttle){1000, 100, 250}) == UINT64_MAX);
    EXPECT(throttle_rate_for_ns(usual, 10000) == 12500);

    EXPECT(throttle_fit_turns(1000, 10, 40, 1000, 399) == 1000 &&
           throttle_fit_turns(1000, 0, 40, 2, 3) == 1000);
    for (uint64_t period = 100; period < 2000; period++)
        EXPECT((10 * throttle_fit_turns(1000, 10, 40, period, 3) + 40) / period == 3);
}

int main(void)
{
    limits_on_sampling();
    advice_on_refusals();
    kinds_of_core();
    EXPECT(chosen(1000, 1000, 1001) == 1000 && chosen(1000, 3000, 3000) == 1000);
    /* An unseen interrupt in the quickest run. */
    EXPECT(chosen(1001, 1000, 1000) == 1000 && chosen(1008, 1000, 1000) == 1000);
    /* What no interrupt explains is kept: a larger excess, a loss, or counts that all differ. */
    EXPECT(chosen(1009, 1000, 1000) == 1009 && chosen(999, 1000, 1000) == 999);
    EXPECT(chosen(1003, 1001, 1002) == 1003);

    CpuSet set = sysfs_list("0-2,64,4094-4095\n");
    EXPECT(cpu_set_count(&set) == 6 && cpu_set_has(&set, 64) && cpu_set_has(&set, 4095) &&
           !cpu_set_has(&set, 3));
    set = sysfs_list("\n");
    EXPECT(!cpu_set_count(&set));
    EXPECT(sysfs_number(sysfs_field("model name\t: microcode\nmicrocode\t: 0x2f\n", "microcode"), 0) == 0x2f);
    EXPECT(sysfs_number(sysfs_field("Seccomp_filters:\t1\nSeccomp:\t2\n", "Seccomp"), 0) == 2);
    EXPECT(sysfs_number("-1\n", 2) == -1 && sysfs_number("", 2) == 2);
}
