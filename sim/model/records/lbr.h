/* Branch records: Intel's LBR, old and architectural, and AMD's LbrExtV2. */
#pragma once

#include "model/state/cpu.h"

#define DEBUGCTL_LBR        BIT(0)
#define DEBUGCTL_FREEZE_LBR BIT(11)
#define STATUS_LBR_FROZEN   BIT(58)

/* A taken branch. */
struct branch {
    enum signal kind;
    uint64_t from, to;
    bool ends_in_user_mode, leads_to_next;
};

void lbr_reset(struct cpu *cpu);
bool lbr_claims(uint32_t msr);
/* As in msr.h. */
bool lbr_read(const struct cpu *cpu, uint32_t msr, uint64_t *value);
bool lbr_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value);
void lbr_write(struct cpu *cpu, uint32_t msr, uint64_t value);

bool lbr_is_on(const struct cpu *cpu);
void lbr_record(struct cpu *cpu, struct branch branch, uint64_t times);
/* For a PMI: stops the recording if DEBUGCTL asks for that. */
void lbr_freeze(struct cpu *cpu);
/* The three words of the record that is so many older than the newest. */
const uint64_t *lbr_entry(const struct cpu *cpu, unsigned age);
