#include "profile.h"

#include "errata.h"
#include "intel.h"
#include "netburst.h"

enum { ANY_COUNTER = 0xff, PMC0_TO_3 = 0x0f, PMC1 = 0x02 };

static const struct intel_event big_core_events[] = {
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_BUS}},
    {0x3c, 0x02, ANY_COUNTER, {.clock = CLOCK_BUS_ALONE}},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}},
    {0xc0, 0x01, PMC1, {.signals = BIT(SIGNAL_INSTRUCTIONS)}},
    {0xc4, 0x00, ANY_COUNTER, {.signals = ALL_BRANCHES}},
    {0xc4, 0x01, ANY_COUNTER, {.signals = BIT(SIGNAL_TAKEN) | BIT(SIGNAL_NOT_TAKEN)}},
    {0xc4, 0x02, ANY_COUNTER, {.signals = BIT(SIGNAL_CALLS)}},
    {0xc4, 0x04, ANY_COUNTER, {.signals = ALL_BRANCHES}},
    {0xc4, 0x08, ANY_COUNTER, {.signals = BIT(SIGNAL_RETURNS)}},
    {0xc4, 0x10, ANY_COUNTER, {.signals = BIT(SIGNAL_NOT_TAKEN)}},
    {0xc4, 0x20, ANY_COUNTER, {.signals = NEAR_TAKEN_BRANCHES}},
    {0xc4, 0x40, ANY_COUNTER, {.signals = BIT(SIGNAL_FAR)}},
    {0xd0, 0x81, PMC0_TO_3, {.signals = BIT(SIGNAL_LOADS)}},
    {0xd0, 0x82, PMC0_TO_3, {.signals = BIT(SIGNAL_STORES)}},
    {0},
};

static const struct core_type prescott = {.pmu = &netburst_ops};

static const struct core_type broadwell = {
    .pmu = &intel_ops,
    .version = 3,
    .general = 4,
    .general_st = 8,
    .fixed = 3,
    .width = 48,
    .pebs_format = 2,
    .pebs_counters = PMC0_TO_3,
    .bus_ratio = 24,
    .has_smi_count = true,
    .events = big_core_events,
};

const struct profile profiles[] = {
    {"prescott", "Pentium 4 with Hyper-Threading (family 0F, model 4): 18 NetBurst counters a core",
     "qemu64,vendor=GenuineIntel,family=15,model=4,stepping=3,level=5,svm=off,check=off,"
     "model-id=Simulated Pentium 4 (Prescott)",
     0x05, &prescott, 0},
    {"broadwell", "Fifth-generation Core (family 6, model 3D): architectural PMU version 3 with PEBS",
     "Broadwell-noTSX,stepping=4,check=off,model-id=Simulated Core (Broadwell)", 0x2f, &broadwell,
     BIT(ERRATUM_BDM11) | BIT(ERRATUM_BDM55)},
    {0},
};
