#include "model/chip/profile.h"

#include "model/core/masks.h"
#include "model/counters/amd.h"
#include "model/counters/intel.h"
#include "model/counters/intel_events.h"
#include "model/counters/netburst.h"

enum { PMC0 = 0x01, PMC0_TO_3 = 0x0f };
enum { FIXED0 = 0x01, FIXED0_TO_2 = 0x07, FIXED0_TO_3 = 0x0f, FIXED4_TO_6 = 0x70 };

#define ALL_COUNTERS(general, fixed) (LOW_BITS(general) | (uint64_t)(fixed) << INTEL_FIRST_FIXED_BIT)
#define LBR(kind, depth, format)     .lbr = LBR_##kind, .lbr_depth = (depth), .lbr_format = (format)
#define NEW_LBR                      LBR(ARCHITECTURAL, 32, 0x3f)
#define STATUS_TRACE                 BIT(55)
#define STATUS_ENCLAVE               BIT(60)

static const struct core_type prescott = {.pmu = &netburst_ops, .has_smt = true, .masks = prescott_masks};

static const struct core_type core2 = {
    .pmu = &intel_ops,
    .version = 2,
    .general_st = 2,
    .fixed = FIXED0_TO_2,
    .width = 40,
    .pebs_format = 0,
    .pebs_counters = PMC0,
    .bus_ratio = 9,
    .has_smm_freeze = true,
    .masks = penryn_masks,
    .events = core2_events,
    LBR(CORE2, 4, 2),
};

static const struct core_type nehalem = {
    .pmu = &intel_ops,
    .version = 3,
    .general = 4,
    .general_st = 4,
    .fixed = FIXED0_TO_2,
    .width = 48,
    .pebs_format = 1,
    .pebs_counters = PMC0_TO_3,
    .bus_ratio = 20,
    .has_smt = true,
    .has_smi_count = true,
    .has_smm_freeze = true,
    .fusion = FUSION_NEHALEM,
    .masks = nehalem_masks,
    .events = nehalem_events,
    LBR(NEHALEM, 16, 3),
};

/* What Sandy Bridge to Skylake have in common. */
#define BIG_CORE                                                                                             \
    .pmu = &intel_ops, .general = 4, .general_st = 8, .fixed = FIXED0_TO_2, .width = 48,                     \
    .pebs_counters = PMC0_TO_3, .has_smt = true, .has_smi_count = true, .has_smm_freeze = true,              \
    .has_full_width_writes = true, .fusion = FUSION_SANDY_BRIDGE, .events = big_core_events,                 \
    .pebs_rules = big_core_pebs_rules

static const struct core_type sandybridge = {
    BIG_CORE,        .version = 3,        .pebs_format = 1,
    .bus_ratio = 24, LBR(NEHALEM, 16, 3), .masks = sandybridge_masks};
static const struct core_type haswell = {BIG_CORE,        .version = 3,        .pebs_format = 2,
                                         .bus_ratio = 24, LBR(NEHALEM, 16, 4), .masks = haswell_masks};
static const struct core_type broadwell = {BIG_CORE,
                                           .version = 3,
                                           .pebs_format = 2,
                                           .bus_ratio = 24,
                                           LBR(NEHALEM, 16, 4),
                                           .masks = broadwell_masks,
                                           .other_status = STATUS_TRACE,
                                           .has_slow_reload = true};
static const struct core_type skylake = {BIG_CORE,
                                         .version = 4,
                                         .pebs_format = 3,
                                         .bus_ratio = 138,
                                         LBR(NEHALEM, 32, 5),
                                         .masks = skylake_masks,
                                         .other_status = STATUS_TRACE | STATUS_ENCLAVE,
                                         .has_slow_reload = true,
                                         .has_force_abort = true};

/* From Ice Lake on. */
#define ADAPTIVE_CORE(perfmon, counters, fixed_counters, format, ratio)                                      \
    .pmu = &intel_ops, .version = (perfmon), .general = (counters), .general_st = (counters),                \
    .fixed = (fixed_counters), .width = 48, .pebs_format = (format), .bus_ratio = (ratio),                   \
    .pebs_counters = ALL_COUNTERS(counters, fixed_counters), .has_smi_count = true, .has_smm_freeze = true,  \
    .has_full_width_writes = true

static const struct core_type icelake = {ADAPTIVE_CORE(5, 8, FIXED0_TO_3, 4, 39),
                                         .listed_events = 8,
                                         .masks = icelake_masks,
                                         .has_slow_reload = true,
                                         LBR(NEHALEM, 32, 5),
                                         .has_smt = true,
                                         .fusion = FUSION_SANDY_BRIDGE,
                                         .events = icelake_events};
static const struct core_type golden_cove = {ADAPTIVE_CORE(5, 8, FIXED0_TO_3, 4, 83),
                                             .masks = golden_cove_masks,
                                             .has_slow_reload = true,
                                             NEW_LBR,
                                             .has_smt = true,
                                             .fusion = FUSION_SANDY_BRIDGE,
                                             .events = icelake_events,
                                             .pebs_rules = golden_cove_pebs_rules,
                                             .identity = CORE(1),
                                             .pdist_counters = ALL_COUNTERS(1, FIXED0)};
static const struct core_type gracemont = {
    ADAPTIVE_CORE(5, 6, FIXED0_TO_2, 4, 83), .masks = gracemont_masks,   NEW_LBR, .identity = ATOM(1),
    .pdist_counters = ALL_COUNTERS(1, 0),    .events = small_core_events};
static const struct core_type crestmont = {ADAPTIVE_CORE(5, 8, FIXED0_TO_2, 5, 100), .masks = crestmont_masks,
                                           NEW_LBR, .events = small_core_events};

/*
 * Leaves 0xA, 0x1A and 0x23 of these follow InstLatx64's dumps of 0xA06D1, 0xC0652 and 0xB06D1, and the
 * counters with PDist follow perfmon's PDISTCounter.
 */
static const struct core_type redwood_cove = {ADAPTIVE_CORE(5, 8, FIXED0_TO_3, 5, 120),
                                              .masks = golden_cove_masks,
                                              .has_slow_reload = true,
                                              NEW_LBR,
                                              .identity = CORE(2),
                                              .listed_events = 8,
                                              .has_smt = true,
                                              .has_counter_leaf = true,
                                              .has_retire_latency = true,
                                              .fusion = FUSION_SANDY_BRIDGE,
                                              .events = redwood_cove_events,
                                              .pebs_rules = golden_cove_pebs_rules,
                                              .pdist_counters = ALL_COUNTERS(1, FIXED0)};

/* clang-format off */
#define NEW_COVE(perfmon, format, ratio)                                                                     \
    ADAPTIVE_CORE(perfmon, 10, FIXED0_TO_3, format, ratio), NEW_LBR,                                         \
        .masks = lion_cove_masks, .has_slow_reload = true, .has_counter_leaf = true, .has_umask2 = true,     \
        .has_equal = true, .has_retire_latency = true, .fusion = FUSION_SANDY_BRIDGE,                        \
        .pdist_counters = ALL_COUNTERS(2, FIXED0)
#define NEW_MONT(perfmon, format, ratio)                                                                     \
    ADAPTIVE_CORE(perfmon, 8, FIXED0_TO_2 | FIXED4_TO_6, format, ratio), NEW_LBR,                            \
        .masks = crestmont_masks, .has_counter_leaf = true, .has_umask2 = true, .has_equal = true
#define LION_COVE(...) NEW_COVE(__VA_ARGS__), .identity = CORE(3), .events = lion_cove_events
#define SKYMONT(...)                                                                                         \
    NEW_MONT(__VA_ARGS__), .identity = ATOM(3), .events = small_core_events,                                 \
        .pdist_counters = ALL_COUNTERS(0, FIXED0)
/* clang-format on */

/* Arrow Lake-H gives version 5 on every core, so the same cores have version 6's MSRs on Lunar Lake alone. */
static const struct core_type arrow_lion_cove = {LION_COVE(5, 5, 96)};
static const struct core_type arrow_skymont = {SKYMONT(5, 5, 96)};
static const struct core_type arrow_crestmont = {ADAPTIVE_CORE(5, 8, FIXED0_TO_2, 5, 96),
                                                 .masks = crestmont_masks,
                                                 NEW_LBR,
                                                 .identity = ATOM(2),
                                                 .has_counter_leaf = true,
                                                 .events = small_core_events,
                                                 .pdist_counters = ALL_COUNTERS(0, FIXED0)};
static const struct core_type lunar_lion_cove = {LION_COVE(6, 6, 86), .listed_events = 13};
static const struct core_type lunar_skymont = {SKYMONT(6, 6, 86), .listed_events = 13};

/* By InstLatx64's dump of 0xC06C3. */
static const struct core_type cougar_cove = {NEW_COVE(6, ARCHITECTURAL_PEBS, 86), .listed_events = 13,
                                             .identity = CORE(4), .events = cougar_cove_events};
static const struct core_type darkmont = {NEW_MONT(6, ARCHITECTURAL_PEBS, 86), .listed_events = 13,
                                          .identity = ATOM(4), .events = darkmont_events,
                                          .pdist_counters = ALL_COUNTERS(2, FIXED0)};

static const struct core_type k10 = {.pmu = &amd_ops, .general = 4, .masks = k10_masks};

#define FIRST_ZEN .pmu = &amd_ops, .general = 6, .has_smt = true, .has_ibs = true
#define ZEN       FIRST_ZEN, .has_smi_event = true

static const struct core_type zen1 = {FIRST_ZEN, .fusion = FUSION_ZEN};
static const struct core_type zen2 = {ZEN, .fusion = FUSION_ZEN, .masks = zen2_masks};
static const struct core_type zen3 = {ZEN, .fusion = FUSION_ZEN3, .has_irperf = true};
static const struct core_type zen4 = {ZEN, .fusion = FUSION_ZEN3, .has_perfmon_v2 = true, LBR(AMD, 16, 0)};

const struct profile profiles[] = {
    {"prescott", "Pentium 4 with Hyper-Threading (family 0F, model 4): 18 NetBurst counters a core",
     "qemu64,vendor=GenuineIntel,family=15,model=4,stepping=3,level=5,svm=off,check=off,model-id="
     "Simulated Pentium 4 (Prescott)",
     0x5, .core = &prescott},
    {"core2", "Core 2 Duo (family 6, model 17): architectural PMU version 2, PEBS format 0",
     "Penryn,stepping=6,check=off,model-id=Simulated Core 2 (Penryn)", 0x60f, .core = &core2},
    {"nehalem", "First-generation Core (family 6, model 1A): architectural PMU version 3, PEBS format 1",
     "Nehalem,stepping=5,check=off,model-id=Simulated Core (Nehalem)", 0x1d, .core = &nehalem},
    {"sandybridge", "Second-generation Core (family 6, model 2A): architectural PMU version 3, PEBS format 1",
     "SandyBridge,stepping=7,check=off,model-id=Simulated Core (Sandy Bridge)", 0x2f, .core = &sandybridge},
    {"ivybridge", "Third-generation Core (family 6, model 3A): architectural PMU version 3, PEBS format 1",
     "IvyBridge,stepping=9,check=off,model-id=Simulated Core (Ivy Bridge)", 0x21, .core = &sandybridge},
    {"haswell", "Fourth-generation Core (family 6, model 3C): architectural PMU version 3, PEBS format 2",
     "Haswell-noTSX,stepping=3,check=off,model-id=Simulated Core (Haswell)", 0x28, .core = &haswell},
    {"broadwell", "Fifth-generation Core (family 6, model 3D): architectural PMU version 3, PEBS format 2",
     "Broadwell-noTSX,stepping=4,check=off,model-id=Simulated Core (Broadwell)", 0x2f, .core = &broadwell},
    {"broadwell-server", "Xeon E5 v4 (family 6, model 4F): architectural PMU version 3, PEBS format 2",
     "Broadwell-noTSX,model=79,stepping=1,check=off,model-id=Simulated Xeon (Broadwell)", 0xb000040,
     .core = &broadwell},
    {"skylake", "Sixth-generation Core (family 6, model 5E): architectural PMU version 4, PEBS format 3",
     "Skylake-Client-noTSX-IBRS,stepping=3,check=off,model-id=Simulated Core (Skylake)",
     0xe2, /* older than the microcode of 2021, which aborts every transaction and so frees counter 3 */
     .core = &skylake},
    {"skylake-server", "Xeon Scalable (family 6, model 55): architectural PMU version 4, PEBS format 3",
     "Skylake-Client-noTSX-IBRS,model=85,stepping=4,check=off,model-id=Simulated Xeon (Skylake)", 0x2000065,
     .core = &skylake},
    {"icelake", "Tenth-generation Core (family 6, model 7E): architectural PMU version 5, PEBS format 4",
     "Skylake-Client-noTSX-IBRS,model=126,stepping=5,check=off,model-id=Simulated Core (Ice Lake)", 0xc2,
     .core = &icelake},
    {"alderlake", "Twelfth-generation Core (family 6, model 97): P-cores and E-cores, PEBS format 4",
     "Skylake-Client-noTSX-IBRS,model=151,stepping=2,level=26,check=off,model-id=Simulated Core (Alder Lake)",
     0x35, .core = &golden_cove, .small_cores = {&gracemont}},
    {"sierraforest", "Xeon 6 with E-cores (family 6, model AF): architectural PMU version 5, PEBS format 5",
     "Skylake-Client-noTSX-IBRS,model=175,stepping=3,check=off,model-id=Simulated Xeon (Sierra Forest)",
     0x3000330, .core = &crestmont},
    {"graniterapids", "Xeon 6 with P-cores (family 6, model AD): architectural PMU version 5, PEBS format 5",
     "Skylake-Client-noTSX-IBRS,model=173,stepping=1,level=35,check=off,model-id=Simulated Xeon (Granite "
     "Rapids)",
     0x1000380, .core = &redwood_cove},
    {"lunarlake", "Core Ultra 200V (family 6, model BD): two kinds of core, architectural PMU version 6",
     "Skylake-Client-noTSX-IBRS,model=189,stepping=1,level=35,check=off,model-id=Simulated Core (Lunar Lake)",
     0x123, .core = &lunar_lion_cove, .small_cores = {&lunar_skymont}},
    {"arrowlake", "Core Ultra 200H (family 6, model C5): three kinds of core, architectural PMU version 5",
     "Skylake-Client-noTSX-IBRS,model=197,stepping=2,level=35,check=off,model-id=Simulated Core (Arrow Lake)",
     0x118, .core = &arrow_lion_cove, .small_cores = {&arrow_skymont, &arrow_crestmont}},
    {"pantherlake", "Core Ultra 300 (family 6, model CC): two kinds of core, architectural PEBS",
     "Skylake-Client-noTSX-IBRS,model=204,stepping=3,level=35,check=off,model-id=Simulated Core (Panther "
     "Lake)",
     0x10, .core = &cougar_cove, .small_cores = {&darkmont}},
    {"k10", "Phenom (family 10, model 2): AMD's four legacy counters",
     "phenom,svm=on,npt=on,check=off,model-id=Simulated Phenom (K10)", 0x1000095, .core = &k10},
    {"zen1", "Ryzen 1000 (family 17, model 1): six counters",
     "EPYC,stepping=1,svm=on,npt=on,check=off,model-id=Simulated Ryzen (Zen)", 0x8001138, .core = &zen1},
    {"zen2", "Ryzen 3000 (family 17, model 71): six counters",
     "EPYC-Rome,model=113,svm=on,npt=on,check=off,model-id=Simulated Ryzen (Zen 2)", 0x8701030,
     .core = &zen2},
    {"rome", "EPYC 7002 (family 17, model 31): six counters",
     "EPYC-Rome,svm=on,npt=on,check=off,model-id=Simulated EPYC (Zen 2)", 0x830107a, .core = &zen2},
    {"milan", "EPYC 7003 (family 19, model 1): six counters",
     "EPYC-Milan,svm=on,npt=on,check=off,model-id=Simulated EPYC (Zen 3)", 0xa0011d1, .core = &zen3},
    {"zen4", "Ryzen 7000 (family 19, model 61): six counters and PerfMonV2",
     "EPYC-Milan,model=97,stepping=2,xlevel=0x80000022,svm=on,npt=on,check=off,model-id=Simulated Ryzen (Zen "
     "4)",
     0xa601206, .core = &zen4},
    {"genoa", "EPYC 9004 (family 19, model 11): six counters and PerfMonV2, with early microcode",
     "EPYC-Milan,model=17,xlevel=0x80000022,svm=on,npt=on,check=off,model-id=Simulated EPYC (Zen 4)",
     0xa101116, .core = &zen4},
    {"zen5", "Ryzen 9000 (family 1A, model 44): six counters and PerfMonV2",
     "EPYC-Milan,family=26,model=68,stepping=0,xlevel=0x80000022,svm=on,npt=on,check=off,model-id=Simulated "
     "Ryzen "
     "(Zen 5)",
     0xb404032, .core = &zen4},
    {0},
};

unsigned profile_kinds(const struct profile *profile)
{
    unsigned small = 0;

    while (small < MAX_SMALL_CORES && profile->small_cores[small])
        small++;
    return 1 + small;
}

const struct core_type *profile_core_type(const struct profile *profile, unsigned core, unsigned cores)
{
    unsigned kinds = profile_kinds(profile), kind = cores < kinds ? core : core * kinds / cores;
    return kind ? profile->small_cores[kind - 1] : profile->core;
}
