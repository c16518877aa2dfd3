/* The layouts of PEBS records. */
#pragma once

#include "model/state/cpu.h"

#define PEBS_GROUP_MEMORY    BIT(0)
#define PEBS_GROUP_REGISTERS BIT(1)
#define PEBS_GROUP_VECTORS   BIT(2)
#define PEBS_GROUP_BRANCHES  BIT(3)
#define PEBS_GROUPS          BITS(3, 0)
#define PEBS_BRANCH_COUNT    BITS(28, 24) /* less one */

struct pebs_record {
    size_t size; /* in bytes */
    uint64_t words[154];
};

/* Formats 4 and 5: records have groups, and fixed counters can write them. */
bool pebs_is_adaptive(const struct core_type *type);
bool pebs_is_architectural(const struct core_type *type);
/* Whether a record can have more than the basic group. */
bool pebs_has_baseline(const struct cpu *cpu);

void pebs_append(struct pebs_record *record, uint64_t word);
/* Leaves so many words as they are. */
void pebs_skip(struct pebs_record *record, unsigned words);
void pebs_append_registers(struct pebs_record *record, const struct cpu *cpu);
void pebs_append_vectors(struct pebs_record *record, const struct cpu *cpu);

/* A record for the debug store. */
struct pebs_record pebs_capture(const struct cpu *cpu, const struct intel_counter *counter,
                                uint64_t eventing_ip);
