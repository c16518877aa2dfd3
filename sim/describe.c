/* Prints pmusim.json, the catalogue of processors and faults, from the simulator's own tables. */
#include "model/chip/errata.h"
#include "model/chip/profile.h"
#include "model/state/faults.h"
#include <stdio.h>
#include <string.h>

static void print_erratum(const struct erratum *row)
{
    printf("\n    {\"id\": \"%s\", \"aliases\": [", row->id);
    for (const char *alias = row->aliases; *alias;) {
        int length = (int)strcspn(alias, " ");
        printf("%s\"%.*s\"", alias == row->aliases ? "" : ", ", length, alias);
        alias += length + strspn(alias + length, " ");
    }
    printf("], \"assumption\": \"%s\"}", row->assumption);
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
    for (unsigned n = 0, printed = 0; errata[n].id; n++)
        if (erratum_lists(errata[n].profiles, profile->name)) {
            printf("%s", printed++ ? "," : "");
            print_erratum(&errata[n]);
        }
    printf("]}");
}

static bool lists_only_profiles(const struct erratum *row)
{
    unsigned names = 1;

    for (const char *letter = row->profiles; *letter; letter++)
        names += *letter == ' ';
    for (const struct profile *profile = profiles; profile->name; profile++)
        names -= erratum_lists(row->profiles, profile->name);
    return !names;
}

int main(void)
{
    for (const struct erratum *row = errata; row->id; row++)
        if (!lists_only_profiles(row)) {
            (void)fprintf(stderr, "erratum %s: \"%s\" has a name that is no profile\n", row->id,
                          row->profiles);
            return 1;
        }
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
