#include "efi/pmu/driver.h"

#include "efi/x86/instructions.h"

const char *pmu_open(Pmu *pmu, const Identity *identity)
{
    static const Driver *const drivers[] = {
        [PMU_INTEL] = &intel_driver,
        [PMU_NETBURST] = &netburst_driver,
        [PMU_AMD] = &amd_driver,
        [PMU_ZHAOXIN] = &zhaoxin_driver,
    };
    *pmu = (Pmu){.identity = *identity, .counters = pmu_counters(identity)};
    if (identity->pmu == PMU_NONE || !identity->general_counters || identity->counter_width < 32 ||
        identity->counter_width > 63)
        return "CPUID describes no performance counters";
    const Driver *driver = drivers[identity->pmu];
    const char *reason = driver->survey(pmu);
    if (reason)
        return reason;
    pmu->driver = driver;
    pmu->family = &driver->family;
    return NULL;
}

void session_watch(Session *session, uint32_t msr, uint64_t bits)
{
    Watched *watched = session->watched, *end = watched + session->watched_count;
    while (watched < end && watched->msr != msr)
        watched++;
    if (watched == end) {
        *watched = (Watched){.msr = msr};
        session->watched_count++;
    }
    watched->bits |= bits;
    watched->value = rdmsr(msr);
}

void session_verify(Session *session)
{
    for (const Watched *each = session->watched; each < session->watched + session->watched_count; each++)
        session->misread |= ((rdmsr(each->msr) ^ each->value) & each->bits) != 0;
}

bool session_holds(const Session *session, uint64_t written, uint64_t held)
{
    return held == written || held == (written | session->pmu->driver->forced_bits);
}

void session_control(Session *session, uint32_t msr, uint64_t value, bool show)
{
    journal_write(&session->journal, msr, value);
    uint64_t held = rdmsr(msr);
    session->misread |= !session_holds(session, value, held);
    session_watch(session, msr, ~session->pmu->driver->status_bits);
    if (show && session->shown_count < LENGTH(session->shown))
        session->shown[session->shown_count++] = (Register){msr, held};
}

uint64_t session_counters(const Session *session, bool pebs_only)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < session->slot_count; i++)
        if (session->slots[i].pebs || !pebs_only)
            bits |= BIT(session->slots[i].counter);
    return bits;
}

void session_add_gate(Session *session, uint32_t msr, uint64_t on, uint64_t off)
{
    session->gates[session->gate_count++] = (Gate){msr, on, off};
}

bool pmu_holds_value(uint32_t msr)
{
    uint64_t old = rdmsr(msr), pattern = (old & LOW_BITS(16)) ^ 0x5a5a;
    wrmsr(msr, pattern);
    bool held = rdmsr(msr) == pattern;
    wrmsr(msr, old);
    return held;
}

bool pmu_has_global(const Pmu *pmu)
{
    return pmu->identity.pmu_version >= 2;
}

bool session_status_flagged(const Session *session, const Sample *sample)
{
    return !pmu_has_global(session->pmu) || sample->status & BIT(session->slots[0].counter);
}
