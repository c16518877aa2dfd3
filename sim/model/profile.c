#include "profile.h"

#include "errata.h"
#include "intel.h"
#include "netburst.h"

enum { ANY_COUNTER = 0xff, PMC0_TO_3 = 0x0f, PMC0 = 0x01, PMC1 = 0x02 };

static const struct intel_event core2_events[] = {
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_BUS}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_NEXT_EVENT},
    {0xc0, 0x01, ANY_COUNTER, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT},
    {0xc0, 0x02, ANY_COUNTER, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT},
    {0xc4, 0x00, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x03, ANY_COUNTER, {.signals = BIT(SIGNAL_NOT_TAKEN)}, PEBS_NEXT_EVENT},
    {0xc4, 0x0c, ANY_COUNTER, {.signals = TAKEN_BRANCHES}, PEBS_NEXT_EVENT},
    {0},
};

static const struct intel_event nehalem_events[] = {
    {0x0b, 0x01, ANY_COUNTER, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT},
    {0x0b, 0x02, ANY_COUNTER, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT},
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_BUS}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_NEXT_EVENT},
    {0xc0, 0x01, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_NEXT_EVENT},
    {0xc4, 0x00, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x01, ANY_COUNTER, {.signals = CONDITIONAL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x02, ANY_COUNTER, {.signals = BIT(SIGNAL_CALLS)}, PEBS_NEXT_EVENT},
    {0xc4, 0x04, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0},
};

static const struct intel_event big_core_events[] = {
    {0x3c, 0x00, ANY_COUNTER, {.clock = CLOCK_CORE}, PEBS_NEXT_EVENT},
    {0x3c, 0x01, ANY_COUNTER, {.clock = CLOCK_BUS}, PEBS_NEXT_EVENT},
    {0x3c, 0x02, ANY_COUNTER, {.clock = CLOCK_BUS_ALONE}, PEBS_NEXT_EVENT},
    {0xc0, 0x00, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_SHADOWED},
    {0xc0, 0x01, PMC1, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_PRECISE_DISTRIBUTION},
    {0xc0, 0x01, ANY_COUNTER, {.signals = BIT(SIGNAL_INSTRUCTIONS)}, PEBS_SHADOWED},
    {0xc4, 0x00, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x01, ANY_COUNTER, {.signals = CONDITIONAL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x02, ANY_COUNTER, {.signals = BIT(SIGNAL_CALLS)}, PEBS_NEXT_EVENT},
    {0xc4, 0x04, ANY_COUNTER, {.signals = ALL_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x08, ANY_COUNTER, {.signals = BIT(SIGNAL_RETURNS)}, PEBS_NEXT_EVENT},
    {0xc4, 0x10, ANY_COUNTER, {.signals = BIT(SIGNAL_NOT_TAKEN)}, PEBS_NEXT_EVENT},
    {0xc4, 0x20, ANY_COUNTER, {.signals = NEAR_TAKEN_BRANCHES}, PEBS_NEXT_EVENT},
    {0xc4, 0x40, ANY_COUNTER, {.signals = BIT(SIGNAL_FAR)}, PEBS_NEXT_EVENT},
    {0xcc, 0x20, ANY_COUNTER, {0}, PEBS_NEXT_EVENT}, /* LBR inserts, and LBR is off */
    {0xd0, 0x81, PMC0_TO_3, {.signals = BIT(SIGNAL_LOADS)}, PEBS_NEXT_EVENT},
    {0xd0, 0x82, PMC0_TO_3, {.signals = BIT(SIGNAL_STORES)}, PEBS_NEXT_EVENT},
    {0},
};

static const struct core_type prescott = {.pmu = &netburst_ops, .has_smt = true};

static const struct core_type core2 = {
    .pmu = &intel_ops,
    .version = 2,
    .general_st = 2,
    .fixed = 3,
    .width = 40,
    .pebs_format = 0,
    .pebs_counters = PMC0,
    .bus_ratio = 9,
    .events = core2_events,
};

static const struct core_type nehalem = {
    .pmu = &intel_ops,
    .version = 3,
    .general = 4,
    .general_st = 4,
    .fixed = 3,
    .width = 48,
    .pebs_format = 1,
    .pebs_counters = PMC0_TO_3,
    .bus_ratio = 20,
    .has_smt = true,
    .has_smi_count = true,
    .has_smm_freeze = true,
    .events = nehalem_events,
};

/* What Sandy Bridge to Skylake have in common. */
#define BIG_CORE                                                                                             \
    .pmu = &intel_ops, .general = 4, .general_st = 8, .fixed = 3, .width = 48, .pebs_counters = PMC0_TO_3,   \
    .has_smt = true, .has_smi_count = true, .has_smm_freeze = true, .has_full_width_writes = true,           \
    .events = big_core_events

static const struct core_type sandybridge = {BIG_CORE, .version = 3, .pebs_format = 1, .bus_ratio = 24};
static const struct core_type haswell = {BIG_CORE, .version = 3, .pebs_format = 2, .bus_ratio = 24};
static const struct core_type skylake = {BIG_CORE, .version = 4, .pebs_format = 3, .bus_ratio = 100};

const struct profile profiles[] = {
    {"prescott", "Pentium 4 with Hyper-Threading (family 0F, model 4): 18 NetBurst counters a core",
     "qemu64,vendor=GenuineIntel,family=15,model=4,stepping=3,level=5,svm=off,check=off,"
     "model-id=Simulated Pentium 4 (Prescott)",
     0x05, &prescott, 0},
    {"core2", "Core 2 Duo (family 6, model 17): architectural PMU version 2, PEBS format 0",
     "Penryn,stepping=6,check=off,model-id=Simulated Core 2 (Penryn)", 0x60f, &core2, 0},
    {"nehalem", "First-generation Core (family 6, model 1A): architectural PMU version 3, PEBS format 1",
     "Nehalem,stepping=5,check=off,model-id=Simulated Core (Nehalem)", 0x1d, &nehalem, 0},
    {"sandybridge", "Second-generation Core (family 6, model 2A): architectural PMU version 3, PEBS format 1",
     "SandyBridge,stepping=7,check=off,model-id=Simulated Core (Sandy Bridge)", 0x2f, &sandybridge,
     BIT(ERRATUM_BDM11) | BIT(ERRATUM_BJ97) | BIT(ERRATUM_BJ122)},
    {"ivybridge", "Third-generation Core (family 6, model 3A): architectural PMU version 3, PEBS format 1",
     "IvyBridge,stepping=9,check=off,model-id=Simulated Core (Ivy Bridge)", 0x21, &sandybridge,
     BIT(ERRATUM_BJ122)},
    {"haswell", "Fourth-generation Core (family 6, model 3C): architectural PMU version 3, PEBS format 2",
     "Haswell-noTSX,stepping=3,check=off,model-id=Simulated Core (Haswell)", 0x28, &haswell,
     BIT(ERRATUM_BDM11) | BIT(ERRATUM_BJ122)},
    {"broadwell", "Fifth-generation Core (family 6, model 3D): architectural PMU version 3, PEBS format 2",
     "Broadwell-noTSX,stepping=4,check=off,model-id=Simulated Core (Broadwell)", 0x2f, &haswell,
     BIT(ERRATUM_BDM11) | BIT(ERRATUM_BDM55)},
    {"broadwell-server", "Xeon E5 v4 (family 6, model 4F): architectural PMU version 3, PEBS format 2",
     "Broadwell-noTSX,model=79,stepping=1,check=off,model-id=Simulated Xeon (Broadwell)", 0xb000040, &haswell,
     BIT(ERRATUM_BDM11) | BIT(ERRATUM_BDM55)},
    {"skylake", "Sixth-generation Core (family 6, model 5E): architectural PMU version 4, PEBS format 3",
     "Skylake-Client-noTSX-IBRS,stepping=3,check=off,model-id=Simulated Core (Skylake)", 0xf0, &skylake, 0},
    {0},
};
