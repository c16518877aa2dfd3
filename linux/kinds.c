#include "linux/kinds.h"

CpuSet kinds_take_first(CpuSet *cpus, void (*identify_cpu)(unsigned number, Identity *identity))
{
    CpuSet taken = {0};
    Identity first = {0}, each;
    for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (!cpu_set_has(cpus, cpu))
            continue;
        identify_cpu(cpu, &each);
        if (!cpu_set_count(&taken))
            first = each;
        if (identity_same_kind(&first, &each)) {
            CPU_SET_S(cpu, sizeof taken, taken.parts);
            CPU_CLR_S(cpu, sizeof *cpus, cpus->parts);
        }
    }
    return taken;
}
