/* The interface of a PMU back end. */
#pragma once

#include "model/counters/tap.h"

struct pmu_ops {
    bool is_amd;
    void (*reset)(struct cpu *cpu);

    /* Whether an MSR belongs to this family of PMU, present or not. On another family it raises #GP. */
    bool (*claims)(uint32_t msr);
    /* These three return false for #GP. */
    bool (*read)(const struct cpu *cpu, uint32_t msr, uint64_t *value);
    bool (*rdpmc)(const struct cpu *cpu, uint32_t index, uint64_t *value);
    bool (*accepts)(const struct cpu *cpu, uint32_t msr, uint64_t value);
    /* The bits of a register that name an event; 0 if it has none. */
    uint64_t (*event_bits)(const struct cpu *cpu, uint32_t msr);
    /* Only for a write that is accepted. */
    void (*write)(struct cpu *cpu, uint32_t msr, uint64_t value);

    /* Called for every processor, whichever runs. */
    void (*count)(struct cpu *cpu, const struct span *span);
    /* Narrows `room` to what `runner` may do before this PMU interrupts or writes a record. */
    void (*limit)(const struct cpu *cpu, const struct cpu *runner, struct activity *room);
    /* Whether the overflow flag of a counter that interrupts is set. NULL if no erratum asks. */
    bool (*has_overflow)(const struct cpu *cpu);
    /* Whether the tap of any counter passes `test`. */
    bool (*any_tap)(const struct cpu *cpu, bool (*test)(const struct tap *tap));
};
