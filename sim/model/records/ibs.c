#include "model/records/ibs.h"

#include "model/records/address.h"
#include "model/state/faults.h"

/* The registers are those of Linux's arch/x86/include/asm/amd-ibs.h. */

#define FIRST_MSR 0xc0011030U

enum { OP_CONTROL = 3, OP_RIP = 4, OP_DATA = 5, OP_DATA3 = 7, DATA_ADDRESS = 8, CONTROL = 10 };
enum { MAXIMUM_SHIFT = 4, COUNT_SHIFT = 32 };

#define OP_MAXIMUM    BITS(15, 0)
#define OP_ENABLE     BIT(17)
#define OP_VALID      BIT(18)
#define OP_COUNTS_OPS BIT(19)
#define OP_COUNT      BITS(51, 32)

#define DATA_RETURN   BIT(34)
#define DATA_TAKEN    BIT(35)
#define DATA_BRANCH   BIT(37)
#define DATA3_LOAD    BIT(0)
#define DATA3_STORE   BIT(1)
#define DATA3_ADDRESS BIT(17)

#define LVT_OFFSET_0 BIT(8)

bool ibs_claims(uint32_t msr)
{
    return msr - FIRST_MSR < IBS_REGISTERS;
}

bool ibs_read(const struct cpu *cpu, uint32_t msr, uint64_t *value)
{
    *value = msr - FIRST_MSR == CONTROL ? LVT_OFFSET_0 : cpu->ibs.registers[msr - FIRST_MSR];
    return cpu->type->has_ibs;
}

bool ibs_accepts(const struct cpu *cpu, uint32_t msr)
{
    return cpu->type->has_ibs && msr - FIRST_MSR != CONTROL;
}

void ibs_write(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    cpu->ibs.registers[msr - FIRST_MSR] = value;
}

bool ibs_is_on(const struct cpu *cpu)
{
    uint64_t control = cpu->ibs.registers[OP_CONTROL];
    return (control & (OP_ENABLE | OP_VALID)) == OP_ENABLE && control & OP_MAXIMUM;
}

static enum signal counted(uint64_t control)
{
    return control & OP_COUNTS_OPS ? SIGNAL_OPS : SIGNAL_TICKS;
}

static uint64_t until_sample(uint64_t control)
{
    uint64_t maximum = (control & OP_MAXIMUM) << MAXIMUM_SHIFT;
    return maximum - smaller(field(control, OP_COUNT), maximum - 1);
}

void ibs_limit(const struct cpu *cpu, struct activity *room)
{
    uint64_t control = cpu->ibs.registers[OP_CONTROL];

    if (ibs_is_on(cpu))
        activity_limit(room, counted(control), until_sample(control) - 1);
}

static bool has_any(const struct span *span, uint64_t signals)
{
    for (unsigned s = 0; s < SIGNALS; s++)
        if (signals & BIT(s) && span->activity.of[s])
            return true;
    return false;
}

bool ibs_count(struct cpu *cpu, const struct span *span)
{
    uint64_t *registers = cpu->ibs.registers, control = registers[OP_CONTROL];
    uint64_t done = span->activity.of[counted(control)];

    if (!ibs_is_on(cpu))
        return false;
    if (done < until_sample(control)) {
        registers[OP_CONTROL] += done << COUNT_SHIFT;
        return false;
    }
    registers[OP_CONTROL] = (control & ~OP_COUNT) | OP_VALID;
    registers[OP_RIP] = span->last_ip + cpu->config->fault[FAULT_WRONG_ADDRESS];
    registers[OP_DATA] = (has_any(span, ALL_BRANCHES) ? DATA_BRANCH : 0) |
                         (has_any(span, TAKEN_BRANCHES) ? DATA_TAKEN : 0) |
                         (has_any(span, BIT(SIGNAL_RETURNS)) ? DATA_RETURN : 0);
    registers[DATA_ADDRESS] = address_of_operand(cpu, span->last_ip);
    registers[OP_DATA3] = (has_any(span, BIT(SIGNAL_LOADS)) ? DATA3_LOAD : 0) |
                          (has_any(span, BIT(SIGNAL_STORES)) ? DATA3_STORE : 0) |
                          (registers[DATA_ADDRESS] ? DATA3_ADDRESS : 0);
    return true;
}
