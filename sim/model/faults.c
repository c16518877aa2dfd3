#include "faults.h"

const struct fault_kind fault_kinds[FAULTS] = {
    [FAULT_OVERCOUNT] = {"overcount", 1, 1000000,
                         "counts N extra instructions in every window, on general counters"},
    [FAULT_DEAD_COUNTER] = {"dead-counter", 0, 17, "never increments general counter N"},
    [FAULT_SKID] = {"skid", 0, 1000000, "delivers each interrupt N instructions late"},
    [FAULT_STUCK_MODE] = {"stuck-mode", 0, 3, "treats every NetBurst active-thread value as N"},
    [FAULT_NO_ANY_THREAD] = {"no-any-thread", 1, 1, "accepts AnyThread and ignores it"},
    [FAULT_ALWAYS_ALONE] = {"always-alone", 1, 1, "counts event 3C/02 whatever the sibling does"},
    [FAULT_PDIR_SHADOW] = {"pdir-shadow", 1, 100, "gives PREC_DIST a PEBS shadow of N ticks"},
    [FAULT_MIN_PERIOD] = {"min-period", 2, 1000000, "raises no interrupt for a period below N"},
    [FAULT_THREAD_FILTER] = {"thread-filter", 1, 2,
                             "makes NetBurst's thread-specific events ignore the thread named (1), or its "
                             "thread-independent events obey it (2)"},
    [FAULT_SWAP_PMI] = {"swap-pmi", 1, 1, "exchanges NetBurst's OVF_PMI_T0 and OVF_PMI_T1"},
    [FAULT_SMI] = {"smi", 2, 1000000, "takes an SMI in every Nth window"},
    [FAULT_FIRMWARE_COUNTERS] = {"firmware-counters", 1, 1, "starts with counters that the firmware owns"},
    [FAULT_X2APIC] = {"x2apic", 1, 1, "starts in x2APIC mode"},
    [FAULT_RESET] = {"reset", 1, 1000000, "resets the machine when the Nth window opens, once"},
    [FAULT_HANG] = {"hang", 1, 1000000, "stops the processor that opens the Nth window, once"},
    [FAULT_DEAF_CPU] = {"deaf-cpu", 1, 63, "lets only the boot firmware start processor N"},
    [FAULT_DRIFT] = {"drift", 2, 1000000000, "counts one extra instruction in every N, on general counters"},
    [FAULT_PERIOD_ALIGN] = {"period-align", 2, 1000000,
                            "raises a surplus interrupt unless the period is a multiple of N"},
    [FAULT_NOISE] = {"noise", 0, 4294967295, "is as untidy as a sound chip, with N as the seed"},
    [FAULT_RARE] = {"rare", 2, 1000000, "shows its errata in only one window of N"},
};
