#include "model/counters/pebs_enable.h"

#include "model/core/erratum.h"
#include "model/core/input.h"
#include "model/records/arch_pebs.h"
#include "model/state/faults.h"

void pebs_set_enable(struct cpu *cpu, uint64_t value)
{
    value |= cpu->config->injected[FAULT_STICKY_PEBS] ? cpu->pebs_enable : 0;
    for (unsigned i = 0; cpu->type->pebs_counters && i < cpu->intel.total; i++) {
        struct intel_counter *counter = &cpu->intel.counters[i];
        if (input_is_open(&counter->input) && !(value & BIT(counter->bit)))
            errata_run((struct occasion){.cpu = cpu, .counter = counter}, ON_DISABLE);
    }
    cpu->pebs_enable = value;
}

void pebs_set_control(struct cpu *cpu, struct intel_counter *counter, uint64_t value)
{
    uint64_t others = cpu->pebs_enable & ~BIT(counter->bit);

    counter->pebs_control = value;
    pebs_set_enable(cpu, others | (value & PEBS_CONTROL_ENABLE ? BIT(counter->bit) : 0));
}
