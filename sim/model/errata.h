/* Published errata. The vendors give no sizes, so each effect is an assumption, and says so. */
#pragma once

#include "bits.h"

enum erratum_id { ERRATUM_BDM11, ERRATUM_BDM55, ERRATUM_BJ97, ERRATUM_BJ122, ERRATA };
enum { MAX_ERRATA = 64, MAX_ALIASES = 7 };

struct erratum {
    const char *id;
    const char *aliases[MAX_ALIASES + 1];
    const char *assumption;
    unsigned one_in; /* the share of its occasions on which it strikes */
};

extern const struct erratum errata[ERRATA];

/* The errata of one processor. */
struct errata_state {
    uint64_t present; /* a bit for each enum erratum_id */
    uint64_t occasions[ERRATA];
};

/* Whether `name` is the erratum's identifier or an alias, in either case. */
bool errata_is_named(const struct erratum *erratum, const char *name);

bool errata_has(const struct errata_state *state, enum erratum_id id);

/* Call once for each occasion that meets the erratum's conditions. False if the processor is free of it. */
bool errata_strikes(struct errata_state *state, enum erratum_id id);

/* The same for many occasions at once. Returns how many it strikes. */
uint64_t errata_strikes_among(struct errata_state *state, enum erratum_id id, uint64_t occasions);
