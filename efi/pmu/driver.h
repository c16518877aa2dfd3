/* The interface of the PMU drivers. Their MSR accesses may fault: call them under cpu_guard. */
#pragma once

#include "efi/pmu/journal.h"
#include "efi/x86/probe.h"

#define MAX_WATCHED MAX_JOURNAL_ENTRIES

/* An MSR whose writing starts and stops counting. */
typedef struct {
    uint32_t msr;
    uint64_t on, off;
} Gate;

/* Bits of a register that must be the same after the window as before it. */
typedef struct {
    uint32_t msr;
    uint64_t bits, value;
} Watched;

/* One thread's counters for one window. */
typedef struct {
    const Pmu *pmu;
    bool local_gate, plain_write;
    bool second_thread;      /* this is T1 of its core */
    const uint64_t *primers; /* Intel: events for the first general counters to run for a moment beforehand */
    unsigned primer_count;
    const void *debug_store, *pebs_buffer; /* the second is for architectural PEBS */
    Slot slots[MAX_SLOTS];
    unsigned slot_count;
    Journal journal;

    /* Left by `program`. The first gate is the first slot's: it opens last and closes first. */
    Gate gates[MAX_SLOTS + 1];
    unsigned gate_count;
    Register shown[MAX_SHOWN]; /* the first slot's control registers, read back */
    unsigned shown_count;
    Watched watched[MAX_WATCHED];
    unsigned watched_count;
    bool misread;
} Session;

/* Where a counter is, for a script. The last three are 0 without global registers. */
typedef struct {
    uint64_t on, interrupt; /* the bits of `select` that make it count the slot's event, and interrupt */
    uint32_t count, select, global, status, status_reset;
} CounterMsrs;

typedef struct Driver {
    PmuFamily family;
    uint64_t status_bits; /* of a control register, which the chip sets by itself */
    uint64_t forced_bits; /* of a control register, which a hypervisor may set without changing the count */
    bool masks_lvt;       /* an overflow interrupt masks its LVT entry, which tells it from other NMIs */

    /* Completes `pmu` from the MSRs. Returns why it is of no use, or NULL. */
    const char *(*survey)(Pmu *pmu);
    bool (*can_count)(const Pmu *pmu, const Slot *slot);
    /* A slot that counts the sibling's unhalted cycles and clashes with none of `taken`, or NO_COUNTER's. */
    Slot (*witness)(const Pmu *pmu, const Slot *taken, unsigned count);
    /* The same for a slot that counts SMIs. NULL if no chip of the driver's can. */
    Slot (*smi_counter)(const Pmu *pmu, const Slot *taken, unsigned count);

    /* NULL where a counter takes more than one register to program. */
    CounterMsrs (*locate)(const Pmu *pmu, const Slot *slot);

    /* Sets up the slots, with every gate closed. */
    void (*program)(Session *session);
    /* Tells the NMI handler how to serve the first slot. */
    void (*prepare_probe)(const Session *session, Probe *probe);
    /* Whether the handler found the first slot's overflow flag set. */
    bool (*flagged)(const Session *session, const Sample *sample);
    uint64_t (*read)(const Pmu *pmu, const Slot *slot);
    /* Clears the overflow flags that the slots may have set. */
    void (*finish)(Session *session);
} Driver;

extern const Driver intel_driver, netburst_driver, amd_driver, zhaoxin_driver;

/* Chooses the driver and surveys the PMU. Returns why there is no usable one, or NULL. */
const char *pmu_open(Pmu *pmu, const Identity *identity);

/* Whether a control register that reads as `held` will count as `written` asks. */
bool session_holds(const Session *session, uint64_t written, uint64_t held);
/* For drivers: writes a control register, reads it back and watches it. `show` puts it in the log. */
void session_control(Session *session, uint32_t msr, uint64_t value, bool show);
/* Notes what the register holds, and adds these to its watched bits. */
void session_watch(Session *session, uint32_t msr, uint64_t bits);
/* With the gates closed: sets `misread` if a watched register has changed. */
void session_verify(Session *session);
/* For drivers: a bitmap of the slots' counters. */
uint64_t session_counters(const Session *session, bool pebs_only);
void session_add_gate(Session *session, uint32_t msr, uint64_t on, uint64_t off);
/* For drivers: whether a value written to this MSR stays there. A hypervisor may drop it silently. */
bool pmu_holds_value(uint32_t msr);
/* For the Intel and AMD drivers: version 2 of either brought a global enable and a global status. */
bool pmu_has_global(const Pmu *pmu);
/* Their `flagged`. Without a global status there is no flag to miss. */
bool session_status_flagged(const Session *session, const Sample *sample);
