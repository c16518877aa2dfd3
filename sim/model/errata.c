#include "errata.h"

#include <strings.h>

static bool period_is_short(const struct pebs_occasion *occasion)
{
    return occasion->precise_distribution && occasion->period < 100;
}

static bool reset_is_unaligned(const struct pebs_occasion *occasion)
{
    return occasion->precise_distribution && occasion->reset_value & LOW_BITS(6);
}

const struct erratum errata[ERRATA] = {
    [ERRATUM_BDM11] = {.id = "BDM11",
                       .aliases = {"BDD11", "HSD11", "HSM11", "HSW11", "BJ103"},
                       .assumption = "With PEBS on event C0/01 and a period below 100, 1 record in 4 is lost",
                       .one_in = 4,
                       .pebs_trigger = period_is_short,
                       .pebs_copies = 0},
    [ERRATUM_BDM55] = {.id = "BDM55",
                       .aliases = {"BDD53"},
                       .assumption = "With PEBS on event C0/01 and a reset value whose low 6 bits are not "
                                     "zero, 1 record in 4 is written twice",
                       .one_in = 4,
                       .pebs_trigger = reset_is_unaligned,
                       .pebs_copies = 2},
};

bool errata_is_named(const struct erratum *erratum, const char *name)
{
    for (const char *const *alias = erratum->aliases; *alias; alias++)
        if (strcasecmp(*alias, name) == 0)
            return true;
    return strcasecmp(erratum->id, name) == 0;
}

/* Once in every run of `one_in` occasions, at a place that moves, so that no sweep resonates with it. */
static bool strikes(struct errata_state *state, enum erratum_id id)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t occasion = state->occasions[id]++, one_in = errata[id].one_in;
    uint64_t hash = (occasion / one_in * ERRATA + id) * golden_ratio;

    hash = (hash ^ hash >> 32) * golden_ratio;
    return occasion % one_in == (hash >> 32) % one_in;
}

unsigned errata_pebs_copies(struct errata_state *state, const struct pebs_occasion *occasion)
{
    unsigned copies = 1;
    for (unsigned id = 0; id < ERRATA; id++) {
        const struct erratum *e = &errata[id];
        if (state->present & BIT(id) && e->pebs_trigger && e->pebs_trigger(occasion) && strikes(state, id))
            copies *= e->pebs_copies;
    }
    return copies;
}
