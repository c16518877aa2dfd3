/* All that the simulated machine remembers. */
#pragma once

#include "model/board/noise.h"
#include "model/board/smm.h"
#include "model/chip/config.h"
#include "model/chip/pmi.h"
#include "model/counters/amd.h"
#include "model/counters/intel.h"
#include "model/counters/netburst.h"
#include "model/flaws/erratum.h"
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
    bool active, user, in_smm, in_guest;
    bool stopped;        /* it runs nothing until the machine is reset */
    bool in_foreign_nmi; /* until the handler's IRET */

    uint64_t halting; /* ticks until a HLT takes effect */

    struct pmi pmi;
    struct window_smis window_smis; /* thread 0 holds the core's */
    struct errata errata;
    uint64_t misc_enable, debugctl, ds_area, pebs_enable, pebs_data_cfg, sign_id, ls_cfg, force_abort;
    uint64_t inert[MAX_MASK_ROWS]; /* by their rows of the core's masks */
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

static inline bool cpu_is_amd(const struct cpu *cpu)
{
    return cpu->type->pmu->is_amd;
}

/* Whether it has run a HLT, even one that has yet to act. */
static inline bool cpu_has_halted(const struct cpu *cpu)
{
    return !cpu->active || cpu->halting;
}

static inline unsigned cpu_active_threads(const struct cpu *cpu)
{
    return cpu->active + (cpu->sibling && cpu->sibling->active);
}
