#include "model/chip/errata.h"

#include "model/core/input.h"
#include "model/core/noise.h"
#include "model/core/pmi.h"
#include "model/counters/netburst.h"
#include "model/counters/pebs.h"

#include <string.h>

/* First the code that some rows need, then the table. */

/* The opcode and ModRM of the span's last instruction, as far as MOV SS, STI and the locked ones need. */
static struct encoding last_encoding(const struct occasion *at)
{
    enum { ESCAPE = 0x0f, PREFIX_66 = 0x66 };
    uint8_t bytes[6];
    const uint8_t *byte = bytes;

    if (!at->cpu->machine->guest->read(at->cpu->index, at->span->last_ip, bytes, sizeof bytes))
        return (struct encoding){0};
    while (byte < bytes + 3 && (*byte == PREFIX_LOCK || *byte == PREFIX_66 || *byte / 16 == REX_ROW))
        byte++;
    bool escapes = *byte == ESCAPE;
    return (struct encoding){
        .map = escapes ? MAP_0F : MAP_PRIMARY, .opcode = byte[escapes], .modrm = byte[escapes + 1]};
}

static bool has_sib_byte(const struct occasion *at)
{
    return at->span->runner == at->cpu && field(last_encoding(at).modrm, MODRM_RM) == HAS_SIB;
}

static bool follows_mov_ss_or_sti(const struct occasion *at)
{
    enum { MOV_TO_SEGMENT = 0x8e, SS = 2, STI = 0xfb };
    struct encoding e = last_encoding(at);

    return e.map == MAP_PRIMARY &&
           (e.opcode == STI || (e.opcode == MOV_TO_SEGMENT && field(e.modrm, MODRM_REG) == SS));
}

static bool has_unaligned_reset(const struct occasion *at)
{
    return at->reset_value & BITS(5, 0);
}

static bool has_pdist(const struct occasion *at)
{
    return pebs_is_prompt(at->cpu, at->counter);
}

static bool shares_pebs(const struct occasion *at)
{
    const struct cpu *cpu = at->cpu;

    for (const struct intel_counter *c = cpu->intel.counters; c < cpu->intel.counters + cpu->intel.total; c++)
        if (c != at->counter && input_is_open(&c->input) && cpu->pebs_enable & BIT(c->bit))
            return true;
    return false;
}

static bool overflows_with_fixed_2(const struct occasion *at)
{
    const struct cpu *cpu = at->cpu;

    for (const struct intel_counter *c = cpu->intel.counters; c < cpu->intel.counters + cpu->intel.total; c++)
        if (c != at->counter && (c->bit == INTEL_REFERENCE_BIT || at->counter->bit == INTEL_REFERENCE_BIT) &&
            c->has_interrupted && at->counter->interrupted_at - c->interrupted_at < cpu->type->bus_ratio)
            return true;
    return false;
}

/* Assumed: Arrow Lake's other cores are free of SRF7, as Intel's data tags no event of theirs with ARL011. */
static bool is_atom_up_to_crestmont(const struct occasion *at)
{
    return at->cpu->type->identity <= ATOM(2);
}

static bool calls_next_on_atom(const struct occasion *at)
{
    static const uint8_t call_next[] = {0xe8, 0, 0, 0, 0};
    uint8_t bytes[sizeof call_next];

    return is_atom_up_to_crestmont(at) && at->span->runner == at->cpu &&
           at->cpu->machine->guest->read(at->cpu->index, at->span->last_ip, bytes, sizeof bytes) &&
           memcmp(bytes, call_next, sizeof bytes) == 0;
}

static void miss_mmx_stores(struct occasion *at)
{
    at->seen->of[SIGNAL_MMX] -= erratum_strikes(at, at->span->activity.of[SIGNAL_MMX_STORES]);
}

static void gain_up_to_32(struct occasion *at)
{
    if (erratum_strikes(at, 1))
        at->gain += 1 + noise_draw(at->cpu->machine, 32);
}

static void overflow_again(struct occasion *at)
{
    if (!erratum_strikes(at, 1))
        return;
    at->cpu->intel.status |= BIT(at->counter->bit);
    pmi_echo(at->cpu);
}

/* The halves are written apart, and a stray increment between them carries. */
static void carry_into_high_half(struct occasion *at)
{
    struct netburst_counter *counter = &at->cpu->netburst.counters[at->number];

    if ((uint32_t)counter->value == UINT32_MAX && netburst_is_first_write(at->cpu, at->number) &&
        erratum_strikes(at, 1))
        counter->value += BIT(32);
}

static bool primes(uint8_t code)
{
    return code == 0xb1 || code == 0xb5 || code == 0xd2;
}

static void miss_new_event(struct occasion *at)
{
    struct intel_counter *counter = at->counter;
    uint8_t code = counter->select;

    counter->stale = STALE_NOT;
    if (!code || primes(code))
        return;
    if (!counter->primed && erratum_strikes(at, 1))
        counter->stale = noise_draw(at->cpu->machine, 2) ? STALE_SILENT : STALE_CYCLES;
    counter->primed = false;
}

static void count_stale_event(struct occasion *at)
{
    struct intel_counter *counter = at->counter;

    counter->primed |= primes(counter->event->code);
    if (counter->stale)
        counter->input.source =
            (struct source){.clock = counter->stale == STALE_CYCLES ? CLOCK_CORE : CLOCK_NONE};
}

static void count_in_both_rings(struct occasion *at)
{
    if (erratum_strikes(at, 1))
        at->counter->input.rings[at->cpu->thread] = RING_OS | RING_USER;
}

/* Even under the fault `rare`: a window in ring 3 ends with a fault, and must cost the same each time. */
static void count_faults(struct occasion *at)
{
    at->seen->of[SIGNAL_INSTRUCTIONS] += at->span->activity.of[SIGNAL_FAULTS];
    at->seen->of[SIGNAL_FAR] += at->span->activity.of[SIGNAL_FAULTS];
}

static void count_twice(struct occasion *at)
{
    if (cpu_is_amd(at->cpu))
        at->seen->of[SIGNAL_INSTRUCTIONS] += erratum_strikes(at, at->span->activity.of[SIGNAL_X87_CLEARS]);
    else
        at->seen->of[SIGNAL_RECOUNTED] = erratum_strikes(at, at->span->activity.of[SIGNAL_RECOUNTED]);
}

/* By this event, rr's PerfCounters_x86.h finds out whether SpecLockMap is on. */
static void count_speculative_locks(struct occasion *at)
{
    if (at->amd_counter->code == 0x25 && at->amd_counter->umask == 0x08)
        at->amd_counter->input.source.signals = BIT(SIGNAL_LOCKED);
}

static void pick_compares(struct occasion *at)
{
    at->seen->of[SIGNAL_COMPARES] = erratum_strikes(at, at->span->activity.of[SIGNAL_COMPARES]);
}

/* Those of the simulator's events that errata 1291 and 1292 list. */
static bool is_retirement_event(const struct amd_counter *counter)
{
    return (counter->code >= 0xc0 && counter->code <= 0xc5) || counter->code == 0xc8 || counter->code == 0xd1;
}

static void count_picked_compares(struct occasion *at)
{
    struct amd_counter *counter = at->amd_counter;
    bool has_workaround = at->number == 2 && counter->select & BIT(43) && !counter->interrupts;

    if (is_retirement_event(counter) && !has_workaround)
        counter->input.source.signals |= BIT(SIGNAL_COMPARES);
}

static void count_and_witness_picked_compares(struct occasion *at)
{
    struct amd_counter *counter = at->amd_counter;
    bool is_witness = counter->code == 0x22 && counter->umask == 0x10;

    if (is_witness || is_retirement_event(counter))
        counter->input.source.signals |= BIT(SIGNAL_COMPARES);
}

static bool is_one_of_two_after_interrupt(const struct occasion *at)
{
    unsigned interrupting = 0;

    for (const struct amd_counter *c = at->cpu->amd.counters; c < at->cpu->amd.counters + AMD_MAX_COUNTERS;
         c++)
        interrupting += c->interrupts && input_is_open(&c->input);
    return interrupting >= 2 && at->cpu->amd.has_interrupted;
}

static void write_armed_record(struct occasion *at)
{
    struct registers registers;

    if (!at->counter->armed || !pebs_is_on(at->cpu, at->counter) || !erratum_strikes(at, 1))
        return;
    at->cpu->machine->guest->registers(at->cpu->index, &registers);
    if (pebs_assist(at->cpu, at->counter, registers.rip))
        pmi_raise(at->cpu);
}

static void stick_status(struct occasion *at)
{
    if (at->cpu->intel.status & BIT(at->counter->bit) && at->counter->value < 2 && erratum_strikes(at, 1))
        at->cpu->intel.stuck |= BIT(at->counter->bit);
}

#define GENERAL_COUNTERS LOW_BITS(INTEL_FIRST_FIXED_BIT)
#define FIXED_COUNTER_0  BIT(INTEL_FIRST_FIXED_BIT)

/* A new row goes last, as a row's place decides which occasions it strikes. erratum.h explains the fields. */
/* clang-format off */
const struct erratum errata[] = {
    {"BDM11", "BDD11 HSD11 HSM11 HSW11 BJ103", "sandybridge haswell broadwell broadwell-server",
     "With PEBS on event C0/01 and a period below 100, 1 record in 4 is lost",
     .when = PREC_DIST, .period_below = 100, .one_in = 4, .effect = LOSES_RECORD},
    {"BDM55", "BDD53", "broadwell broadwell-server",
     "With PEBS on event C0/01 and a reset value whose low 6 bits are not zero, 1 record in 4 is written "
     "twice",
     .when = PREC_DIST, .only_if = has_unaligned_reset, .one_in = 4, .effect = REPEATS_RECORD},
    {"BJ97", "", "sandybridge",
     "While a second counter of the thread is enabled for PEBS, 1 record in 4 of event C0/01 is lost",
     .when = PREC_DIST, .only_if = shares_pebs, .one_in = 4, .effect = LOSES_RECORD},
    {"BJ122", "BV98 HSD29 HSM30", "sandybridge ivybridge haswell",
     "While the sibling is active, 1 increment in 16 of events D0 to D3 is dropped, and lands in the "
     "sibling's counter of the same number if that is enabled",
     .when = ACTIVE_SIBLING,
     .events = {{0xd0, ANY_UMASK}, {0xd1, ANY_UMASK}, {0xd2, ANY_UMASK}, {0xd3, ANY_UMASK}}, .one_in = 16,
     .effect = LEAKS_EVENTS},
    {"BJ92", "", "sandybridge",
     "With freeze on PMI set in DEBUGCTL, 1 record in 4 of event C0/01 is lost",
     .when = PREC_DIST | FREEZE_ON_PMI, .one_in = 4, .effect = LOSES_RECORD},
    {"HSD143", "HSM154 HSW143", "haswell",
     "With SMT on, 1 in 4 of the GLOBAL_CTRL writes that start fixed counter 0 adds 1 to 32 to it",
     .when = SMT, .counters = FIXED_COUNTER_0, .one_in = 4, .code[ON_START] = gain_up_to_32},
    {"irq-loop", "", "nehalem haswell",
     "1 in 4 of a handler's reloads with a period below 32 sets the status bit and interrupts again",
     .when = IN_HANDLER | INTERRUPTS, .period_below = 32, .one_in = 4, .code[ON_LOAD] = overflow_again},
    {"N15", "O8", "prescott",
     "1 in 4 of the first writes of a low half of all ones, to a counter with an event selected, adds 2^32",
     .one_in = 4, .code[ON_LOAD] = carry_into_high_half},
    {"nmi-repeats", "", "prescott",
     "The interrupt comes once more if LVTPC is unmasked while OVF is set",
     .effect = HOLDS_PMI},
    {"BJ91", "", "sandybridge",
     "With AnyThread and an active sibling, 1 increment in 16 of a retirement event is dropped",
     .when = ANY_THREAD | ACTIVE_SIBLING | RETIREMENT_EVENT, .one_in = 16, .effect = DROPS_EVENTS},
    {"BDM62", "BDD59", "broadwell broadwell-server",
     "With SMT on, AnyThread and only one of OS and USR, a general counter drops 1 increment in 16",
     .when = SMT | ANY_THREAD | ONE_RING, .counters = GENERAL_COUNTERS, .one_in = 16,
     .effect = DROPS_EVENTS},
    {"BDD101", "BDW98", "broadwell broadwell-server",
     "On thread 1, events C4/04 and C4/40 drop 1 increment in 16",
     .when = THREAD_1, .events = {{0xc4, 0x04}, {0xc4, 0x40}}, .one_in = 16, .effect = DROPS_EVENTS},
    {"AAJ91", "AAT43 AAK100 AAP53 BD53", "nehalem",
     "After 1 in 3 changes of event, a general counter counts cycles or nothing, unless B5, D2 or B1 has "
     "just run on it",
     .one_in = 3, .code[ON_SELECT] = miss_new_event, .code[ON_CONNECT] = count_stale_event},
    {"AAJ125", "AAT60 BV43", "nehalem ivybridge",
     "With SMT on and freeze on PMI, 1 in 2 overflows of fixed counter 0 without AnyThread interrupts twice",
     .when = SMT | OWN_THREAD | FREEZE_ON_PMI, .counters = FIXED_COUNTER_0, .one_in = 2,
     .effect = REPEATS_PMI},
    {"HSD91", "BDM38", "haswell broadwell broadwell-server",
     "The interrupt comes once more if LVTPC is unmasked while its status bit is set",
     .effect = HOLDS_PMI},
    {"HSD73", "HSM74", "haswell",
     "With INV and CMASK, either of OS and USR acts as both",
     .when = INVERTED | ONE_RING, .code[ON_CONNECT] = count_in_both_rings},
    {"SKL091", "KBL057 CML057", "skylake",
     "With fast strings on, 1 in 8 REP MOVS, REP STOS or VMASKMOV adds an instruction and a branch",
     .when = FAST_STRINGS, .one_in = 8, .effect = ADDS_INSTRUCTION, .signal = SIGNAL_STRINGS,
     .branch = SIGNAL_FAR},
    {"BDM130", "BDD120 SKL161 KBL114", "broadwell broadwell-server skylake",
     "With INV, CMASK and a period below 1,000, 1 record in 4 is written twice",
     .when = INVERTED, .period_below = 1000, .one_in = 4, .effect = REPEATS_RECORD},
    {"pdist-period", "", "alderlake graniterapids lunarlake arrowlake",
     "With PEBS on a general counter that has PDist, and a period below 128, 1 record in 4 is lost",
     .counters = GENERAL_COUNTERS, .period_below = 128, .only_if = has_pdist, .one_in = 4,
     .effect = LOSES_RECORD},
    {"BV52", "", "ivybridge",
     "An IRET in ring 0 counts as two instructions",
     .when = RING_0, .effect = ADDS_INSTRUCTION, .signal = SIGNAL_IRETS},
    {"interrupt-counts", "",
     "core2 nehalem sandybridge ivybridge haswell broadwell broadwell-server skylake k10 zen1 zen2",
     "A fault in ring 3 adds an instruction and a branch there; interrupts add only under noise",
     .when = RING_3, .code[ON_RETIRE] = count_faults},
    {"counted-twice", "", "prescott k10 zen1 zen2",
     "NetBurst's instr_retired counts FLDCW, FLDENV, FRSTOR, EMMS, MASKMOVQ, SFENCE and MFENCE twice, and "
     "AMD counts FNCLEX and FNINIT twice with an exception flag set",
     .code[ON_RETIRE] = count_twice},
    {"SRF7", "MTL013 ARL011 RPL055", "alderlake sierraforest arrowlake",
     "A far branch counts as two instructions and two branches",
     .only_if = is_atom_up_to_crestmont, .effect = ADDS_INSTRUCTION, .signal = SIGNAL_FAR,
     .branch = SIGNAL_FAR},
    {"SpecLockMap", "", "zen1 zen2 rome milan zen4 genoa zen5",
     "Unless bit 54 of MSR C0011020 is set, 1 locked instruction in 64 adds an instruction and a "
     "conditional branch",
     .when = SPEC_LOCK_MAP, .one_in = 64, .effect = ADDS_INSTRUCTION, .signal = SIGNAL_LOCKED,
     .branch = SIGNAL_TAKEN_BACKWARD, .code[ON_CONNECT] = count_speculative_locks},
    {"1292", "", "milan",
     "1 CMP in 32 adds 1 to every retirement event, except on counter 2 with bit 43 set and no interrupt",
     .one_in = 32, .code[ON_RETIRE] = pick_compares, .code[ON_CONNECT] = count_picked_compares},
    {"W146", "", "core2",
     "CPUID counts as a branch in event C4/00",
     .events = {{0xc4, 0x00}}, .effect = ADDS_EVENTS, .signal = SIGNAL_CPUIDS},
    {"AAJ86", "AAT38", "nehalem",
     "MFENCE counts as a store in event 0B/02",
     .events = {{0x0b, 0x02}}, .effect = ADDS_EVENTS, .signal = SIGNAL_FENCES},
    {"BV80", "BU81 BV86 BU88", "ivybridge",
     "Bit 18 of selects 4 to 7 reads inverted",
     .effect = READS_FLIPPED, .msrs = {0x18a, 4, 1}, .bits = BIT(18)},
    {"HSD76", "HSM77 BDD35 BDM35", "haswell broadwell broadwell-server",
     "Event D0/21 drops 1 in 4 of the locked loads whose address has a SIB byte, which stand for those that "
     "hit the second cache",
     .events = {{0xd0, 0x21}}, .only_if = has_sib_byte, .one_in = 4, .effect = DROPS_EVENTS,
     .signal = SIGNAL_LOCKED},
    {"HSD80", "HSM83", "haswell",
     "In call-stack mode, a call to the next instruction is recorded",
     .effect = RECORDS_ZERO_LENGTH_CALL},
    {"BDD116", "BDM126", "broadwell broadwell-server",
     "Counters 4 to 7 count nothing with USR alone",
     .when = USR_ONLY, .counters = BITS(7, 4), .effect = DROPS_EVENTS},
    {"SKL090", "KBL056 CML056", "skylake",
     "CTR_FRZ leaves counters 4 to 7 running",
     .counters = BITS(7, 4), .effect = IGNORES_FREEZE},
    {"SKL164", "KBL118 CML098", "skylake",
     "GLOBAL_STATUS_SET ignores bit 63",
     .effect = TOLERATES_BITS, .msrs = {0x391, 1, 1}, .bits = BIT(63)},
    {"vmrun-counts", "", "k10 zen1 zen2 rome milan zen4 genoa zen5",
     "VMRUN retires in the guest's ring, as a taken far branch",
     .effect = RETIRES_VMRUN_IN_GUEST},
    {"SKL179", "", "skylake",
     "Unless bit 0 of TSX_FORCE_ABORT is set, counter 3 drops 1 increment in 4",
     .when = NO_FORCE_ABORT, .counters = BIT(3), .one_in = 4, .effect = DROPS_EVENTS},
    {"HSD169", "HSM179 BDD113 BDM123 SKL128 KBL073 CML070", "haswell broadwell broadwell-server skylake",
     "With only one of OS and USR, event D0/21 drops 1 increment in 8",
     .when = ONE_RING, .events = {{0xd0, 0x21}}, .one_in = 8, .effect = DROPS_EVENTS},
    {"HSD159", "HSM169 BDD102 BDM114 SKL104", "haswell broadwell broadwell-server skylake",
     "A counter that is armed when GLOBAL_CTRL or PEBS_ENABLE disables it writes its record after that",
     .code[ON_DISABLE] = write_armed_record},
    {"AAJ119", "AAT56", "nehalem",
     "If fixed counter 2 and another interrupt within one tick of the bus clock, one more interrupt comes "
     "once LVTPC is unmasked",
     .only_if = overflows_with_fixed_2, .effect = REPEATS_PMI},
    {"AAJ128", "AAT64 BJ28 BK28 BV16 BU16", "nehalem sandybridge ivybridge",
     "A PEBS record that is due after MOV SS or STI comes one instruction later",
     .only_if = follows_mov_ss_or_sti, .effect = DELAYS_RECORD},
    {"BJ58", "BK58 BV85 BU87", "sandybridge ivybridge",
     "If a counter with neither interrupt nor PEBS is disabled within two events of its overflow, its "
     "status bit stays set until reset",
     .code[ON_STOP] = stick_status},
    {"1287", "", "milan",
     "Event AA counts nothing",
     .events = {{0xaa, ANY_UMASK}}, .effect = DROPS_EVENTS},
    {"MTL012", "RPL054 ARL010", "alderlake arrowlake",
     "On E-cores up to Crestmont, events C4/00 and C4/F9 drop a call to the next instruction",
     .events = {{0xc4, 0x00}, {0xc4, 0xf9}}, .only_if = calls_next_on_atom, .effect = DROPS_EVENTS,
     .signal = SIGNAL_CALLS},
    {"1266", "", "milan",
     "Event CB/02 drops every MMX store",
     .code[ON_RETIRE] = miss_mmx_stores},
    {"1023", "", "zen1",
     "After one interrupt none comes while two counters are set to interrupt, until a counter is cleared",
     .only_if = is_one_of_two_after_interrupt, .effect = LOSES_PMI},
    {"1267", "", "milan",
     "1 fused pair in 32 adds 1 to IRPerf",
     .one_in = 32, .effect = ADDS_TO_IRPERF},
    {"1291", "", "rome",
     "1 CMP in 32 adds 1 to every retirement event, and to event 22/10",
     .one_in = 32, .code[ON_RETIRE] = pick_compares, .code[ON_CONNECT] = count_and_witness_picked_compares},
    {"1348", "", "milan",
     "On thread 1, event 1CF/01 drops 1 increment in 2",
     .when = THREAD_1, .events = {{0x1cf, 0x01}}, .one_in = 2, .effect = DROPS_EVENTS},
    {"stray-status", "", "genoa",
     "Below microcode 0xa10113e, 1 in 2 interrupts of the cycles event sets bit 20 of the global status",
     .microcode_below = 0xa10113e, .events = {{0x76, 0x00}}, .one_in = 2, .effect = STRAYS_STATUS,
     .bits = BIT(20)},
    {0},
};
/* clang-format on */

_Static_assert(LENGTH(errata) <= MAX_ERRATA, "raise MAX_ERRATA");
