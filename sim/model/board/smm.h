/* System-management interrupts, as the counters see them. The guest's own state does not change. */
#pragma once

#include "model/counters/tap.h"

struct machine;

/* When the fault `random-smi` strikes a core. Lengths are in instructions of either thread. */
struct window_smis {
    uint64_t length, last_length; /* of the latest window so far, and of the one before */
    uint64_t owed;                /* SMIs that were drawn and have not come yet */
    uint64_t due_at;              /* the length at which one comes in the latest window, or 0 */
};

void smm_init(struct machine *machine);
void smm_window_opened(struct cpu *cpu);

/* Narrows `room` to what `runner` may do before the next SMI. */
void smm_limit(const struct cpu *runner, struct activity *room);
/* Call after the counters have heard of a span. Takes any SMI that is due. */
void smm_advance(struct cpu *runner, const struct activity *done);
