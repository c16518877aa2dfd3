/* All that the simulated machine remembers. */
#pragma once

#include "model/state/core_type.h"
#include "model/state/faults.h"

/* What enabling an event that is not modelled does. */
enum unmodelled { UNMODELLED_FAULTS, UNMODELLED_WARNS, UNMODELLED_STOPS };

enum { MAX_ERRATA = 128 };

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

/* The errata of one processor. */
struct errata {
    bool dormant;     /* for this window, by the fault `rare` */
    uint64_t effects; /* a bit for each that one of them has */
    unsigned count;
    struct present_erratum {
        const struct erratum *row;
        unsigned number; /* in the table; it decides which occasions are struck */
        uint64_t occasions;
    } of[MAX_ERRATA];
};

struct pmi {
    bool pending;
    uint64_t skid_left;
    bool in_handler; /* of one that came in an open window, until the handler opens that again */
    bool counts;     /* it adds an instruction to the handler's first span */
    bool level;      /* it comes again if LVTPC is unmasked before the overflow is cleared */
    bool echo;       /* another follows once LVTPC is unmasked */
    uint64_t echo_until;
    bool traced; /* until the handler's IRET */
    uint64_t handler_instructions;
};

struct noise {
    bool on;
    uint64_t state;
    unsigned write_cost;     /* how many of a window's two WRMSRs count themselves */
    uint64_t outlier_window; /* from this one on, a count is due to be 16 times too high; 0 once it was */
};

/* When the fault `random-smi` strikes a core. Lengths are in instructions of either thread. */
struct window_smis {
    uint64_t length, last_length; /* of the latest window so far, and of the one before */
    uint64_t owed;                /* SMIs that were drawn and have not come yet */
    uint64_t due_at;              /* the length at which one comes in the latest window, or 0 */
};

enum { LBR_MOST = 32, IBS_REGISTERS = 12 };

struct lbr {
    uint64_t words[LBR_MOST][3]; /* from, to and info, as a ring */
    uint64_t top;
    uint64_t select;  /* the filter that suppresses */
    uint64_t control; /* the architectural kind's, or AMD's DebugExtnCtl */
    unsigned depth;
};

struct ibs {
    uint64_t registers[IBS_REGISTERS];
};

#define DEBUGCTL_FREEZE_ON_PMI BIT(12)
#define DEBUGCTL_FREEZE_IN_SMM BIT(14)

#define MISC_FAST_STRINGS       BIT(0)
#define LS_CFG_NO_SPEC_LOCK_MAP BIT(54)

/* In the order of a PEBS record. */
struct registers {
    uint64_t rflags, rip;
    uint64_t general[16]; /* RAX RBX RCX RDX RSI RDI RBP RSP R8-R15 */
};

/* What the model needs from whatever runs the code. Addresses are linear, unless the name says otherwise. */
struct guest {
    bool (*read)(unsigned cpu, uint64_t address, void *bytes, size_t size);
    bool (*write)(unsigned cpu, uint64_t address, const void *bytes, size_t size);
    void (*write_physical)(uint64_t address, const void *bytes, size_t size);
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
    uint64_t pebs_base, pebs_index; /* of architectural PEBS */
    uint64_t hwcr, irperf;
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
