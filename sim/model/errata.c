#include "errata.h"

#include <strings.h>

_Static_assert((int)ERRATA <= MAX_ERRATA, "a set of errata is one 64-bit word");

const struct erratum errata[ERRATA] = {
    [ERRATUM_BDM11] = {.id = "BDM11",
                       .aliases = {"BDD11", "HSD11", "HSM11", "HSW11", "BJ103"},
                       .assumption = "With PEBS on event C0/01 and a period below 100, 1 record in 4 is lost",
                       .one_in = 4},
    [ERRATUM_BDM55] = {.id = "BDM55",
                       .aliases = {"BDD53"},
                       .assumption = "With PEBS on event C0/01 and a reset value whose low 6 bits are not "
                                     "zero, 1 record in 4 is written twice",
                       .one_in = 4},
    [ERRATUM_BJ97] =
        {.id = "BJ97",
         .assumption =
             "While a second counter of the thread is enabled for PEBS, 1 record in 4 of event C0/01 is lost",
         .one_in = 4},
    [ERRATUM_BJ122] = {.id = "BJ122",
                       .aliases = {"BV98", "HSD29", "HSM30"},
                       .assumption = "With SMT on, 1 increment in 16 of events D0 to D3 is dropped, and "
                                     "lands in the sibling's counter of the same number if that is enabled",
                       .one_in = 16},
};

bool errata_is_named(const struct erratum *erratum, const char *name)
{
    for (const char *const *alias = erratum->aliases; *alias; alias++)
        if (strcasecmp(*alias, name) == 0)
            return true;
    return strcasecmp(erratum->id, name) == 0;
}

bool errata_has(const struct errata_state *state, enum erratum_id id)
{
    return state->present & BIT(id);
}

/* Once in every run of `one_in` occasions, at a place that moves, so that no sweep resonates with it. */
static uint64_t strikes_in_first(enum erratum_id id, uint64_t occasions)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t one_in = errata[id].one_in, runs = occasions / one_in;
    uint64_t hash = (runs * MAX_ERRATA + id) * golden_ratio;

    hash = (hash ^ hash >> 32) * golden_ratio;
    return runs + (occasions % one_in > (hash >> 32) % one_in);
}

uint64_t errata_strikes_among(struct errata_state *state, enum erratum_id id, uint64_t occasions)
{
    if (!errata_has(state, id))
        return 0;
    uint64_t before = strikes_in_first(id, state->occasions[id]);
    state->occasions[id] += occasions;
    return strikes_in_first(id, state->occasions[id]) - before;
}

bool errata_strikes(struct errata_state *state, enum erratum_id id)
{
    return errata_strikes_among(state, id, 1);
}
