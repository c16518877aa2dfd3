/* Published errata. The vendors give no sizes, so each effect is an assumption, and says so. */
#pragma once

#include "bits.h"

enum erratum_id { ERRATUM_BDM11, ERRATUM_BDM55, ERRATA };
enum { MAX_ALIASES = 7 };

/* A PEBS record that is about to be written. */
struct pebs_occasion {
    bool precise_distribution; /* the event is C0/01 */
    uint64_t period;           /* that has just run out */
    uint64_t reset_value;
};

struct erratum {
    const char *id;
    const char *aliases[MAX_ALIASES + 1];
    const char *assumption;
    unsigned one_in; /* the share of its occasions on which it strikes */

    bool (*pebs_trigger)(const struct pebs_occasion *occasion);
    unsigned pebs_copies; /* records written in place of one */
};

extern const struct erratum errata[ERRATA];

/* The errata of one processor. */
struct errata_state {
    uint64_t present; /* a bit for each enum erratum_id */
    uint64_t occasions[ERRATA];
};

/* Whether `name` is the erratum's identifier or an alias, in either case. */
bool errata_is_named(const struct erratum *erratum, const char *name);

/* How many records this occasion writes: 1 on a sound chip. */
unsigned errata_pebs_copies(struct errata_state *state, const struct pebs_occasion *occasion);
