/*
 * The simulated machine: its processors, their clock, and the way from an overflow to an interrupt.
 *
 * Assumed: core and reference cycles run at the rate of one common clock. A thread is inactive until it
 * first runs, and from HLT or MWAIT to its next instruction; one that INIT stops stays active until it next
 * halts. A halted thread is in no ring. A reset of the machine resets the whole model, microcode included.
 */
#pragma once

#include "model/board/noise.h"
#include "model/board/smm.h"
#include "model/chip/config.h"
#include "model/chip/pmi.h"
#include "model/counters/amd.h"
#include "model/counters/intel.h"
#include "model/counters/netburst.h"
#include "model/flaws/errata.h"
#include "model/records/ibs.h"
#include "model/records/lbr.h"

/* In the order of a PEBS record. */
struct registers {
    uint64_t rflags, rip;
    uint64_t general[16]; /* RAX RBX RCX RDX RSI RDI RBP RSP R8-R15 */
};

/* What the model needs from whatever runs the code. Addresses are linear. */
struct guest {
    bool (*read)(unsigned cpu, uint64_t address, void *bytes, size_t size);
    bool (*write)(unsigned cpu, uint64_t address, const void *bytes, size_t size);
    void (*registers)(unsigned cpu, struct registers *registers);
    uint64_t (*tsc)(void);
    void (*interrupt)(unsigned cpu, bool masks); /* through its LVTPC */
    void (*nmi)(unsigned cpu);                   /* from outside the processor */
    uint32_t (*signature)(unsigned cpu);
    uint32_t (*apic_read)(unsigned cpu, unsigned offset);
    void (*apic_write)(unsigned cpu, unsigned offset, uint32_t value);
    void (*reset)(void); /* asks for one; machine_reset() follows later */
    void (*vector)(unsigned cpu, unsigned number, uint64_t *halves); /* an XMM register */
};

struct cpu {
    struct machine *machine;
    const struct config *config; /* the machine's, with the faults that this core has */
    const struct core_type *type;
    struct cpu *sibling; /* NULL with SMT off */
    unsigned index, core, thread;
    bool active, user, in_smm;
    bool stopped;        /* it runs nothing until the machine is reset */
    bool in_foreign_nmi; /* until the handler's IRET */

    uint64_t halting; /* ticks until a HLT takes effect */

    struct pmi pmi;
    struct window_smis window_smis; /* thread 0 holds the core's */
    struct errata_state errata;
    uint64_t misc_enable, debugctl, ds_area, pebs_enable, pebs_data_cfg, sign_id, ls_cfg;
    struct lbr lbr;
    struct ibs ibs;
    uint32_t extended_lvt[4]; /* AMD's, in x2APIC mode */
    uint32_t revision;        /* of the microcode */
    uint32_t ipi_destination; /* the high half of the x2APIC's ICR */
    union {
        struct intel_pmu intel;
        struct amd_pmu amd;
        struct netburst_pmu netburst; /* thread 0 holds the core's */
    };
};

struct machine {
    struct config config, sound_config;
    const struct guest *guest;
    uint64_t clock;         /* ticks: every instruction of every processor moves it */
    uint64_t windows;       /* opened so far; like the clock, it outlasts a reset */
    uint64_t event_changes; /* writes that selected another event */
    uint64_t ticks_to_smi;  /* 0 without the fault `smi-interval` */
    struct noise noise;
    uint32_t smi_count;
    bool firmware_disturbed;
    unsigned count;
    struct cpu cpus[MAX_CPUS];
};

/* With SMT on, processors 2n and 2n + 1 are siblings. All start inactive. */
void machine_init(struct machine *machine, const struct config *config, const struct guest *guest,
                  unsigned count);
void machine_reset(struct machine *machine);

/*
 * How much of each signal `runner` may produce with no interrupt and no record. A span must stay within
 * that, or be one instruction or one fused pair; then the guest's registers must be those after it.
 */
struct activity machine_room(const struct machine *machine, const struct cpu *runner);

void machine_retire(struct machine *machine, const struct span *span);
void machine_halt(struct cpu *cpu);
void machine_stop(struct cpu *cpu);

/* Call when a processor may just have been started by a SIPI. */
void machine_start(struct cpu *cpu);

/* Whether a counter is enabled or an interrupt is on its way. */
bool machine_is_busy(const struct machine *machine);

/* For the back ends. */
unsigned machine_active_threads(const struct cpu *cpu);
/* Whether it has run a HLT, even one that has yet to act. */
bool machine_has_halted(const struct cpu *cpu);
bool machine_is_amd(const struct cpu *cpu);
