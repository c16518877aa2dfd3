#include "runner/run/capacity.h"

#include "runner/log/log.h"
#include "runner/run/batch.h"

/* Of those in the bitmap, the counters that read no cycles when all of them count together. */
static uint64_t idle_among(const Plan *plan, const Core *core, uint64_t counters)
{
    Subject cycles = {.event = core->pmu.family->cycles_event, .counters = counters};
    Batch batch = {.plan = plan, .core = core};
    const char *unused;
    Scan scan;

    if (scan_parse(&scan, text_of("kernels=loop"), plan->kernels).text)
        return 0;
    while (batch_add(&batch, &scan, &cycles, &unused))
        ;
    return batch_idle_counters(&batch, &scan);
}

uint64_t capacity_starved(const Plan *plan, const Core *core)
{
    /* Linux tells when it has to multiplex, and NetBurst's counters each take other events. */
    if (core->traits.under_linux || core->pmu.family->shared)
        return 0;
    uint64_t starved = 0;
    for (uint64_t idle = idle_among(plan, core, LOW_BITS(FIRST_FIXED)); idle; idle &= idle - 1) {
        unsigned counter = __builtin_ctzll(idle);
        if (idle_among(plan, core, BIT(counter)))
            continue;
        starved |= BIT(counter);
        log_say(
            "note",
            "counter %u counts alone, but not beside all the others, and is left out; in a guest, the cause "
            "is a counter that the host holds, as Linux's NMI watchdog does (kernel.nmi_watchdog)",
            counter);
    }
    return starved;
}
