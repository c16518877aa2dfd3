#include "model/board/run.h"

#include "model/board/clock.h"
#include "model/board/smm.h"
#include "model/core/input.h"
#include "model/core/pmi.h"
#include "model/records/ibs.h"
#include "model/records/lbr.h"
#include <string.h>

struct activity machine_room(const struct machine *machine, const struct cpu *runner)
{
    struct activity room;

    memset(&room, 0xff, sizeof room);
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->count; cpu++) {
        cpu->type->pmu->limit(cpu, runner, &room);
        if (cpu->halting && cpu != runner)
            activity_limit(&room, SIGNAL_TICKS, cpu->halting);
    }
    ibs_limit(runner, &room);
    pmi_limit(runner, &room);
    smm_limit(runner, &room);
    return room;
}

void machine_retire(struct machine *machine, const struct span *span)
{
    clock_advance(machine, span);
    smm_advance(&machine->cpus[span->runner->index], &span->activity);
}

bool machine_is_busy(const struct machine *machine)
{
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->count; cpu++)
        if (cpu->pmi.pending || lbr_is_on(cpu) || ibs_is_on(cpu) ||
            cpu->type->pmu->any_input(cpu, input_is_open))
            return true;
    return false;
}
