/* Prints pmusim.json, the catalogue of processors and faults, from the simulator's own tables. */
#include "model/errata.h"
#include "model/faults.h"
#include "model/profile.h"
#include <stdio.h>

static void print_erratum(const struct erratum *erratum)
{
    printf("\n    {\"id\": \"%s\", \"aliases\": [", erratum->id);
    for (const char *const *alias = erratum->aliases; *alias; alias++)
        printf("%s\"%s\"", alias == erratum->aliases ? "" : ", ", *alias);
    printf("], \"assumption\": \"%s\"}", erratum->assumption);
}

static void print_profile(const struct profile *profile)
{
    const char *two_threads = profile->small_core ? "4,cores=2,threads=2" : "2,cores=1,threads=2";
    const char *two_cores = "2,cores=2,threads=1";

    printf("\n  {\"name\": \"%s\",\n   \"description\": \"%s\",\n   \"qemu_cpu\": \"%s\",\n", profile->name,
           profile->description, profile->qemu_cpu);
    printf("   \"smp\": {\"on\": \"%s\", \"off\": \"%s\"},\n",
           profile->core->has_smt ? two_threads : two_cores, two_cores);
    printf("   \"errata\": [");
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
