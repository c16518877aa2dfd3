/*
 * Intel's architectural PMU: intel_registers.c is what software sees, intel.c is the counting.
 *
 * Assumed: with EQ, a tick counts if it has exactly CMASK events, and with INV too if it has fewer but not
 * none. Skymont's fixed counters 4 and 5, for lost slots, stay at 0. Linux 6.1 enables the top-down metrics
 * on every P-core, which is taken to work on real chips.
 *
 * Fixed counter 2 gains the bus ratio at each tick of the bus clock. From Broadwell on, Intel's perfmon data
 * says under CPU_CLK_UNHALTED.REF_TSC that a reload may reach it late, so that it interrupts again without
 * having wrapped. Assumed: that follows 1 reload in 4.
 */
#pragma once

#include "model/chip/pmu.h"
#include "model/flaws/flaws.h"

enum { INTEL_MAX_GENERAL = 10, INTEL_MAX_FIXED = 7, INTEL_FIRST_FIXED_BIT = 32 };
enum { INTEL_REFERENCE_BIT = 34, INTEL_SLOTS_BIT = 35 };

/* The versions that brought AnyThread, and the freeze by a status bit with its two MSRs. */
enum { INTEL_ANY_THREAD_VERSION = 3, INTEL_STATUS_SET_VERSION = 4 };
/* The one that drops AnyThread, and lists the fixed counters in CPUID. */
enum { INTEL_BITMAP_VERSION = 5 };
/* The one that gives the counters and selects a second range of addresses. */
enum { INTEL_ALIAS_VERSION = 6 };

#define INTEL_STATUS_FROZEN      BIT(59)
#define INTEL_STATUS_PEBS_BUFFER BIT(62)

struct intel_counter {
    uint64_t value, select;
    uint64_t period;                   /* from the value last loaded to the overflow */
    unsigned bit;                      /* in the global registers */
    struct tap tap;                    /* closed unless the counter is enabled, locally and globally */
    const struct intel_event *event;   /* while the tap is open */
    const struct pebs_rule *pebs_rule; /* likewise; NULL if the event has none */
    bool interrupts;
    bool has_interrupted;    /* since it was last written */
    bool relapses;           /* its next increment interrupts, as if its reload had not arrived */
    uint64_t interrupted_at; /* by the machine's clock */
    uint64_t shadow_left;    /* PEBS: ticks of this thread until an event can write the record */
    bool armed;              /* PEBS: the next event writes a record */
    bool is_late;            /* PEBS: the next instruction writes it, by an erratum */
    bool adaptive;           /* PEBS: records follow PEBS_DATA_CFG */
    bool any_thread, primed;
    enum { STALE_NOT, STALE_SILENT, STALE_CYCLES } stale; /* primed and stale are AAJ91's */
    struct flaws flaws;
};

struct intel_pmu {
    unsigned general, total;
    struct intel_counter counters[INTEL_MAX_GENERAL + INTEL_MAX_FIXED]; /* general, then fixed */
    uint64_t fixed_ctrl, global_ctrl, status;
    uint64_t stuck;    /* bits of the status, by BJ58 */
    uint64_t reloads;  /* of fixed counter 2, after its interrupts */
    uint64_t retiring; /* of the slots since their counter was loaded */
};

extern const struct pmu_ops intel_ops;

/* From intel_registers.c. */
void intel_reset(struct cpu *cpu);
bool intel_claims(uint32_t msr);
bool intel_read(const struct cpu *cpu, uint32_t msr, uint64_t *value);
bool intel_rdpmc(const struct cpu *cpu, uint32_t index, uint64_t *value);
bool intel_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value);
uint64_t intel_event_bits(const struct cpu *cpu, uint32_t msr);
void intel_store(struct cpu *cpu, uint32_t address, uint64_t value);
void intel_load_counter(const struct cpu *cpu, struct intel_counter *counter, uint64_t value);
/* Sets a counter's tap from the control registers. */
void intel_connect(struct cpu *cpu, struct intel_counter *counter);
