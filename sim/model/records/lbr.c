#include "model/records/lbr.h"

#include "model/core/erratum.h"
#include "model/state/faults.h"

/* The addresses, filters and flags are those of Linux's arch/x86/events/intel/lbr.c and amd/lbr.c. */

#include <string.h>

enum { FROM, TO, INFO, WORDS };
enum { SELECT = 0x1c8, TOP_OF_STACK = 0x1c9, CONTROL = 0x14ce, DEPTH = 0x14cf };
enum { FIRST_INFO_FORMAT = 5, DEPTH_STEP = 8 };

#define AMD_SELECT  0xc000010eU
#define AMD_CONTROL 0xc000010fU
#define AMD_ENABLE  BIT(6)
#define AMD_VALID   BIT(63)

#define SELECT_CALL_STACK  BIT(9)
#define CONTROL_ENABLE     BIT(0)
#define CONTROL_CALL_STACK BIT(3)
#define CONTROL_BITS       (BITS(3, 0) | BITS(22, 16))

static const struct layout {
    uint32_t first[WORDS], stride, select, control, top;
} layouts[] = {
    [LBR_CORE2] = {{0x40, 0x60}, 1, .top = TOP_OF_STACK},
    [LBR_NEHALEM] = {{0x680, 0x6c0, 0xdc0}, 1, .select = SELECT, .top = TOP_OF_STACK},
    [LBR_ARCHITECTURAL] = {{0x1500, 0x1600, 0x1200}, 1, .control = CONTROL},
    [LBR_AMD] = {{0xc0010300, 0xc0010301}, 2, .select = AMD_SELECT, .control = AMD_CONTROL},
};

/* For each kind of branch, its bit in a filter that suppresses, and in the architectural one that allows. */
static const uint8_t filter_bits[SIGNALS][2] = {
    [SIGNAL_TAKEN_BACKWARD] = {2, 16}, [SIGNAL_TAKEN_FORWARD] = {2, 16}, [SIGNAL_CALLS] = {3, 19},
    [SIGNAL_INDIRECT_CALLS] = {4, 20}, [SIGNAL_RETURNS] = {5, 21},       [SIGNAL_INDIRECT_JUMPS] = {6, 18},
    [SIGNAL_JUMPS] = {7, 17},          [SIGNAL_FAR] = {8, 22},
};

void lbr_reset(struct cpu *cpu)
{
    cpu->lbr = (struct lbr){.depth = cpu->type->lbr_depth};
}

/* Whether the MSR is one of a record's words in this layout, and which. */
static bool locate(const struct layout *layout, uint32_t msr, unsigned *index, unsigned *word)
{
    for (*word = 0; *word < WORDS; ++*word) {
        uint32_t offset = msr - layout->first[*word];
        /* Core 2's four are followed by MSRs of other kinds. */
        uint32_t count = layout == &layouts[LBR_CORE2] ? 4 : LBR_MOST;
        if (layout->first[*word] && offset < count * layout->stride && offset % layout->stride == 0) {
            *index = offset / layout->stride;
            return true;
        }
    }
    return false;
}

bool lbr_claims(uint32_t msr)
{
    unsigned index, word;

    for (const struct layout *l = layouts + 1; l < layouts + LENGTH(layouts); l++)
        if (msr && (locate(l, msr, &index, &word) || msr == l->select || msr == l->control || msr == l->top))
            return true;
    return msr == DEPTH;
}

/* NULL if this processor lacks the register. Without a top of stack, record 0 is always the newest. */
static uint64_t *register_at(const struct cpu *cpu, uint32_t msr)
{
    const struct layout *layout = &layouts[cpu->type->lbr];
    struct lbr *lbr = (struct lbr *)&cpu->lbr;
    unsigned index, word;

    if (msr == layout->select || msr == layout->control || msr == layout->top)
        return msr == layout->select ? &lbr->select : msr == layout->control ? &lbr->control : &lbr->top;
    if (!locate(layout, msr, &index, &word) || index >= lbr->depth ||
        (word == INFO && cpu->type->lbr_format < FIRST_INFO_FORMAT))
        return NULL;
    return &lbr->words[layout->top ? index : (lbr->top + lbr->depth - index) % lbr->depth][word];
}

static bool is_depth(const struct cpu *cpu, uint32_t msr)
{
    return msr == DEPTH && cpu->type->lbr == LBR_ARCHITECTURAL;
}

bool lbr_read(const struct cpu *cpu, uint32_t msr, uint64_t *value)
{
    const uint64_t *found = register_at(cpu, msr);

    *value = found ? *found : cpu->lbr.depth;
    return found || is_depth(cpu, msr);
}

bool lbr_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    if (is_depth(cpu, msr))
        return value && value <= cpu->type->lbr_depth && value % DEPTH_STEP == 0;
    return register_at(cpu, msr) && !(msr == CONTROL && value & ~CONTROL_BITS);
}

void lbr_write(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    if (is_depth(cpu, msr))
        cpu->lbr = (struct lbr){.control = cpu->lbr.control, .depth = value};
    else
        *register_at(cpu, msr) = msr == TOP_OF_STACK ? value % cpu->lbr.depth : value;
}

static uint64_t *status_of(const struct cpu *cpu)
{
    return (uint64_t *)(cpu_is_amd(cpu) ? &cpu->amd.status : &cpu->intel.status);
}

bool lbr_is_on(const struct cpu *cpu)
{
    enum lbr_kind kind = cpu->type->lbr;
    uint64_t enabled = kind == LBR_AMD             ? cpu->lbr.control & AMD_ENABLE
                       : kind == LBR_ARCHITECTURAL ? cpu->lbr.control & CONTROL_ENABLE
                                                   : cpu->debugctl & DEBUGCTL_LBR;
    return kind && enabled && !(*status_of(cpu) & STATUS_LBR_FROZEN);
}

static bool passes_filter(const struct cpu *cpu, struct branch branch)
{
    const uint8_t *bits = filter_bits[branch.kind];
    uint64_t allowing = BIT(1 + branch.ends_in_user_mode) | BIT(bits[1]);

    if (cpu->type->lbr == LBR_ARCHITECTURAL)
        return (cpu->lbr.control & allowing) == allowing;
    return !(cpu->lbr.select & (BIT(branch.ends_in_user_mode) | BIT(bits[0])));
}

void lbr_record(struct cpu *cpu, struct branch branch, uint64_t times)
{
    struct lbr *lbr = &cpu->lbr;
    bool is_stack = cpu->type->lbr == LBR_ARCHITECTURAL ? lbr->control & CONTROL_CALL_STACK
                                                        : lbr->select & SELECT_CALL_STACK;

    if (!times || !passes_filter(cpu, branch))
        return;
    if (is_stack && branch.kind == SIGNAL_RETURNS) {
        memset(lbr->words[lbr->top], 0, sizeof lbr->words[0]);
        lbr->top = (lbr->top + lbr->depth - 1) % lbr->depth;
        return;
    }
    if (is_stack && branch.leads_to_next &&
        !errata_strike((struct occasion){.cpu = cpu}, RECORDS_ZERO_LENGTH_CALL, 1))
        return;
    for (times = smaller(times, lbr->depth); times; times--) {
        lbr->top = (lbr->top + 1) % lbr->depth;
        uint64_t *words = lbr->words[lbr->top];
        words[FROM] = branch.from + cpu->config->fault[FAULT_WRONG_ADDRESS];
        words[TO] = branch.to;
        words[INFO] = 0;
        if (cpu_is_amd(cpu)) { /* An address is 58 bits with copies of its sign, and flags above those. */
            words[FROM] &= LOW_BITS(63);
            words[TO] = (words[TO] & LOW_BITS(61)) | AMD_VALID;
        }
    }
}

/* Before version 4, the freeze clears the enable. */
void lbr_freeze(struct cpu *cpu)
{
    if (!cpu->type->lbr || !(cpu->debugctl & DEBUGCTL_FREEZE_LBR))
        return;
    if (cpu_is_amd(cpu) || cpu->type->version >= INTEL_STATUS_SET_VERSION)
        *status_of(cpu) |= STATUS_LBR_FROZEN;
    else
        cpu->debugctl &= ~DEBUGCTL_LBR;
}

const uint64_t *lbr_entry(const struct cpu *cpu, unsigned age)
{
    const struct lbr *lbr = &cpu->lbr;
    return lbr->words[(lbr->top + lbr->depth - age % lbr->depth) % lbr->depth];
}
