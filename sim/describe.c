/* Prints pmusim.json, the catalogue of processors and faults, from the simulator's own tables. */
#include "model/chip/profile.h"
#include "model/flaws/errata.h"
#include "model/flaws/faults.h"
#include <stdio.h>

static void print_erratum(const struct erratum *erratum)
{
    printf("\n    {\"id\": \"%s\", \"aliases\": [", erratum->id);
    for (const char *const *alias = erratum->aliases; *alias; alias++)
        printf("%s\"%s\"", alias == erratum->aliases ? "" : ", ", *alias);
    printf("], \"assumption\": \"%s\"}", erratum->assumption);
}

static void print_smp(const char *smt, unsigned cores, unsigned threads)
{
    printf("\"%s\": \"%u,cores=%u,threads=%u\"", smt, cores * threads, cores, threads);
}

static void print_profile(const struct profile *profile)
{
    /* A core of each kind, and at least two processors. */
    unsigned kinds = profile_kinds(profile), cores = kinds > 1 ? kinds : 2;
    bool smt = profile->core->has_smt;

    printf("\n  {\"name\": \"%s\",\n   \"description\": \"%s\",\n   \"qemu_cpu\": \"%s\",\n", profile->name,
           profile->description, profile->qemu_cpu);
    printf("   \"kinds\": %u, \"threads\": %u,\n", kinds, smt ? MAX_THREADS : 1);
    printf("   \"smp\": {");
    print_smp("on", smt ? kinds : cores, smt ? MAX_THREADS : 1);
    printf(", ");
    print_smp("off", cores, 1);
    printf("},\n   \"errata\": [");
    for (unsigned id = 0; id < ERRATA; id++)
        if (profile->errata & BIT(id)) {
            printf("%s", profile->errata & LOW_BITS(id) ? "," : "");
            print_erratum(&errata[id]);
        }
    printf("]}");
}

int main(void)
{
    printf("{\"cpus\": [");
    for (const struct profile *profile = profiles; profile->name; profile++) {
        printf("%s", profile == profiles ? "" : ",");
        print_profile(profile);
    }
    printf("],\n \"faults\": [");
    for (const struct fault_kind *kind = fault_kinds; kind < fault_kinds + FAULTS; kind++)
        printf("%s\n  {\"name\": \"%s\", \"min\": %u, \"max\": %u, \"description\": \"%s\"}",
               kind == fault_kinds ? "" : ",", kind->name, kind->min, kind->max, kind->description);
    printf("]}\n");
    return fflush(stdout) != 0;
}
