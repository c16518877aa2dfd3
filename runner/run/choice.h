/* Which of the machine's cores run the plan's checks. Needs no hardware. */
#pragma once

#include "runner/window/core.h"

/* What one core has to run. */
typedef struct {
    bool own;       /* the checks that run on one core */
    bool every_cpu; /* those that run on every processor, for all the cores of its kind */
} Duties;

/* Puts the cores in the order of their APIC IDs, and numbers them. */
void choice_number_cores(Machine *machine);

/* False if the plan names a core that the machine lacks: that one is then `missing`. */
bool choice_is_possible(const Plan *plan, const Machine *machine, uint64_t *missing);

Duties choice_duties(const Plan *plan, const Machine *machine, const Core *core);
