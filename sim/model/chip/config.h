/*
 * The plugin's arguments.
 *
 * They are cpu=NAME, smt=on|off, without=ID|all, inject=NAME:N, unmodelled=warn|stop and
 * trace=handlers|total. To start QEMU by hand, take -cpu and -smp from `pmuvet list cpus --json`, and give
 * -accel tcg,thread=single.
 */
#pragma once

#include "model/chip/profile.h"
#include "model/flaws/erratum.h"
#include "model/flaws/faults.h"

/* What enabling an event that is not modelled does. */
enum unmodelled { UNMODELLED_FAULTS, UNMODELLED_WARNS, UNMODELLED_STOPS };

/* All that xAPIC IDs can name, in pairs. */
enum { MAX_CPUS = 254 };

struct config {
    const struct profile *profile;
    bool smt;
    unsigned big_cores; /* of a hybrid chip with SMT; 0 for an even share */
    enum unmodelled unmodelled;
    bool traces;
    bool totals;             /* the instructions retired are printed at exit */
    bool mended[MAX_ERRATA]; /* by their places in the table */
    bool injected[FAULTS];
    uint32_t fault[FAULTS]; /* N, or 0 */
    uint64_t dead_counters; /* a bit for each, as this fault may be given more than once */
};

/* What the cores that `only-core` does not name have: none of the faults but those of the whole machine. */
struct config config_of_sound_cores(const struct config *config);

/* On a bad argument, says why on stderr and returns false. */
bool config_parse(struct config *config, int argc, char *const *argv);
