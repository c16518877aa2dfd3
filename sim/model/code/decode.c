#include "model/code/decode.h"

#include "model/code/fusion.h"
#include "model/code/miscounted.h"
#include <string.h>

enum { ESCAPE = 0x0f, ESCAPE_38 = 0x38, ESCAPE_3A = 0x3a, VEX3 = 0xc4, VEX2 = 0xc5 };
enum {
    FENCES = 0xae,
    MODRM_MFENCE = 0xf0,
    MODRM_MWAIT = 0xc9,
    MODRM_VMRUN = 0xd8,
    MODRM_RDTSCP = 0xf9,
    MODRM_FNCLEX = 0xe2,
    MODRM_FNINIT = 0xe3
};
enum { FLAG_CF = BIT(0), FLAG_PF = BIT(2), FLAG_ZF = BIT(6), FLAG_SF = BIT(7), FLAG_OF = BIT(11) };

#define VEX_MAP    BITS(1, 0)
#define VEX_PREFIX BITS(1, 0)
#define VEX_L      BIT(2)
#define VEX_W      BIT(7)

enum { NOP = 0x90, LONG_NOP = 0x1f };
enum { ANY_REG = 0xff, PREFIX_OPERAND_SIZE = 0x66 };

static uint32_t watched = UINT32_MAX;

/* The opcodes that are more than one tick and on to the next. `regs` has a bit for each ModRM reg value. */
static const struct form {
    enum opcode_map map;
    uint8_t first, last, regs;
    struct instruction is;
} forms[] = {
    {MAP_PRIMARY, 0x70, 0x7f, ANY_REG, {.flow = FLOW_CONDITIONAL}},                        /* Jcc */
    {MAP_PRIMARY, 0x9a, 0x9a, ANY_REG, {.flow = FLOW_INDIRECT, .branch = SIGNAL_FAR}},     /* CALL far */
    {MAP_PRIMARY, 0xc2, 0xc3, ANY_REG, {.flow = FLOW_INDIRECT, .branch = SIGNAL_RETURNS}}, /* RET */
    {MAP_PRIMARY, 0xca, 0xcd, ANY_REG, {.flow = FLOW_INDIRECT, .branch = SIGNAL_FAR}},     /* RETF, INT */
    {MAP_PRIMARY, 0xcf, 0xcf, ANY_REG, {.flow = FLOW_INDIRECT, .branch = SIGNAL_FAR}},     /* IRET */
    {MAP_PRIMARY, LOOPNE, JRCXZ, ANY_REG, {.flow = FLOW_CONDITIONAL}},
    {MAP_PRIMARY, 0xe8, 0xe8, ANY_REG, {.flow = FLOW_DIRECT, .branch = SIGNAL_CALLS}},
    {MAP_PRIMARY, 0xe9, 0xe9, ANY_REG, {.flow = FLOW_DIRECT, .branch = SIGNAL_JUMPS}},
    {MAP_PRIMARY, 0xea, 0xea, ANY_REG, {.flow = FLOW_INDIRECT, .branch = SIGNAL_FAR}},
    {MAP_PRIMARY, 0xeb, 0xeb, ANY_REG, {.flow = FLOW_DIRECT, .branch = SIGNAL_JUMPS}},
    {MAP_PRIMARY, 0xf4, 0xf4, ANY_REG, {.special = SPECIAL_HALT}},
    {MAP_PRIMARY, 0xf6, 0xf7, BIT(6) | BIT(7), {.ticks = DIVIDE_TICKS}},
    {MAP_PRIMARY, 0xff, 0xff, BIT(2), {.flow = FLOW_INDIRECT, .branch = SIGNAL_INDIRECT_CALLS}},
    {MAP_PRIMARY, 0xff, 0xff, BIT(4), {.flow = FLOW_INDIRECT, .branch = SIGNAL_INDIRECT_JUMPS}},
    {MAP_PRIMARY, 0xff, 0xff, BIT(3) | BIT(5), {.flow = FLOW_INDIRECT, .branch = SIGNAL_FAR}},
    {MAP_0F, 0x05, 0x05, ANY_REG, {.flow = FLOW_INDIRECT, .branch = SIGNAL_FAR}}, /* SYSCALL */
    {MAP_0F, 0x07, 0x07, ANY_REG, {.flow = FLOW_INDIRECT, .branch = SIGNAL_FAR}}, /* SYSRET */
    {MAP_0F, 0x30, 0x30, ANY_REG, {.special = SPECIAL_WRMSR}},
    {MAP_0F, 0x31, 0x31, ANY_REG, {.special = SPECIAL_RDTSC}},
    {MAP_0F, 0x32, 0x32, ANY_REG, {.special = SPECIAL_RDMSR}},
    {MAP_0F, 0x33, 0x33, ANY_REG, {.special = SPECIAL_RDPMC}},
    {MAP_0F, 0x34, 0x35, ANY_REG, {.flow = FLOW_INDIRECT, .branch = SIGNAL_FAR}}, /* SYSENTER, SYSEXIT */
    {MAP_0F, 0x5e, 0x5e, ANY_REG, {.ticks = DIVIDE_TICKS}},
    {MAP_0F, 0x80, 0x8f, ANY_REG, {.flow = FLOW_CONDITIONAL}},
    {MAP_0F, 0xa2, 0xa2, ANY_REG, {.special = SPECIAL_CPUID}},
    {MAP_0F, 0xc7, 0xc7, BIT(1), {.special = SPECIAL_WIDE_CMPXCHG}},
};

static bool is_prefix(uint8_t byte)
{
    static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};
    return byte / 16 == REX_ROW || memchr(legacy, byte, sizeof legacy);
}

/* Returns the offset of the byte after the opcode. */
static size_t parse(const uint8_t *bytes, size_t length, struct encoding *e)
{
    static const uint8_t vex_repeat[] = {0, 0, PREFIX_REP, PREFIX_REPNE};
    size_t at = 0;

    /* Outside 64-bit mode a REX byte is a whole instruction, and so the last byte. */
    for (; at + 1 < length && is_prefix(bytes[at]); at++) {
        e->locked |= bytes[at] == PREFIX_LOCK;
        e->has_66 |= bytes[at] == PREFIX_OPERAND_SIZE;
        if (bytes[at] == PREFIX_REP || bytes[at] == PREFIX_REPNE)
            e->repeat = bytes[at];
    }
    if (bytes[at] == ESCAPE) {
        at++;
        e->map = bytes[at] == ESCAPE_38 ? MAP_0F38 : bytes[at] == ESCAPE_3A ? MAP_0F3A : MAP_0F;
        at += e->map != MAP_0F;
    } else if (bytes[at] == VEX2 || bytes[at] == VEX3) {
        bool is_long = bytes[at] == VEX3;
        e->map = is_long ? field(bytes[at + 1], VEX_MAP) : MAP_0F;
        at += 2 + is_long;
        e->repeat = vex_repeat[field(bytes[at - 1], VEX_PREFIX)];
        e->has_66 = field(bytes[at - 1], VEX_PREFIX) == 1;
        e->is_vex = true;
        e->is_256 = bytes[at - 1] & VEX_L;
        e->vex_w = is_long && bytes[at - 1] & VEX_W;
    }
    e->opcode = bytes[at];
    e->modrm = bytes[at + 1];
    return at + 1;
}

static bool is_string(uint8_t opcode)
{
    return (opcode >= 0x6c && opcode <= 0x6f) || /* INS, OUTS */
           (opcode >= 0xa4 && opcode <= 0xa7) || /* MOVS, CMPS */
           (opcode >= 0xaa && opcode <= 0xaf);   /* STOS, LODS, SCAS */
}

static bool is_nop(const struct encoding *e)
{
    return !e->repeat && e->opcode == (e->map == MAP_PRIMARY ? NOP : LONG_NOP) && e->map <= MAP_0F;
}

static bool is_move_or_arithmetic(const struct encoding *e)
{
    if (e->map == MAP_0F)
        return (e->opcode & 0xf6) == 0xb6; /* MOVZX, MOVSX */
    return e->map == MAP_PRIMARY && !e->locked &&
           (e->opcode < 0x40 ? e->opcode % 8 < 4 : e->opcode >= 0x80 && e->opcode <= 0x8b);
}

/* Those of the first MMX, which SSE2 repeats with a prefix. */
static bool is_mmx(const struct encoding *e)
{
    return e->map == MAP_0F && !e->is_vex && !e->has_66 && !e->repeat &&
           ((e->opcode >= 0x60 && e->opcode <= 0x7f) || e->opcode >= 0xd1);
}

static struct instruction classify(const struct encoding *e)
{
    enum { SYSTEM_GROUP = 0x01, X87_GROUP = 0xdb };

    if (e->map == MAP_PRIMARY && e->repeat && is_string(e->opcode))
        return (struct instruction){.flow = FLOW_REPEAT};
    if (e->map == MAP_PRIMARY && e->repeat == PREFIX_REP && e->opcode == NOP)
        return (struct instruction){.ticks = PAUSE_TICKS};
    if (e->map == MAP_0F && e->opcode == SYSTEM_GROUP && e->modrm == MODRM_MWAIT)
        return (struct instruction){.special = SPECIAL_HALT};
    if (e->map == MAP_0F && e->opcode == SYSTEM_GROUP && e->modrm == MODRM_RDTSCP)
        return (struct instruction){.special = SPECIAL_RDTSCP};
    if (e->map == MAP_0F && e->opcode == SYSTEM_GROUP && e->modrm == MODRM_VMRUN)
        return (struct instruction){.flow = FLOW_INDIRECT, .branch = SIGNAL_FAR, .special = SPECIAL_VMRUN};
    if (e->map == MAP_PRIMARY && e->opcode == X87_GROUP &&
        (e->modrm == MODRM_FNCLEX || e->modrm == MODRM_FNINIT))
        return (struct instruction){.special = SPECIAL_X87_CLEAR};
    for (const struct form *f = forms; f < forms + LENGTH(forms); f++)
        if (f->first <= e->opcode && e->opcode <= f->last && f->map == e->map &&
            f->regs & BIT(field(e->modrm, MODRM_REG)))
            return f->is;
    return (struct instruction){0};
}

static int32_t signed_at(const uint8_t *bytes, size_t size)
{
    uint32_t value = bytes[size - 1] & BIT(7) ? UINT32_MAX : 0;
    while (size--)
        value = value << 8 | bytes[size];
    return (int32_t)value;
}

void decode_watch(uint32_t opcode_bytes)
{
    watched = opcode_bytes;
}

static bool is_watched(const struct encoding *e)
{
    static const uint32_t escapes[] = {0, ESCAPE, ESCAPE << 8 | ESCAPE_38, ESCAPE << 8 | ESCAPE_3A};
    return !e->is_vex && (escapes[e->map] << 8 | e->opcode) == watched;
}

struct instruction decode(const uint8_t *bytes, size_t length)
{
    /* An invalid instruction may be cut short; the padding stands in for the rest. */
    uint8_t padded[MAX_INSTRUCTION_BYTES + 8] = {0};
    struct encoding encoding = {0};

    length = smaller(length, MAX_INSTRUCTION_BYTES);
    memcpy(padded, bytes, length);
    size_t operands = parse(padded, length, &encoding);
    struct instruction result = classify(&encoding);
    struct accesses accesses = operands_accesses(&encoding);

    result.length = length;
    result.opcode = encoding.opcode;
    result.miscounted = miscounted_signal(&encoding);
    result.arithmetic = floating_arithmetic(&encoding);
    result.is_doubled = is_watched(&encoding);
    result.is_mfence = encoding.map == MAP_0F && encoding.opcode == FENCES && !encoding.has_66 &&
                       !encoding.repeat && (encoding.modrm & (MODRM_MOD | MODRM_REG)) == MODRM_MFENCE;
    result.is_mmx = is_mmx(&encoding);
    result.is_nop = is_nop(&encoding);
    result.has_plain_access = (accesses.loads || accesses.stores) && is_move_or_arithmetic(&encoding);
    result.fusible = fusion_classify(&encoding);
    result.loads = accesses.loads;
    result.stores = accesses.stores;
    if (!result.ticks)
        result.ticks = 1;
    if ((result.flow == FLOW_CONDITIONAL || result.flow == FLOW_DIRECT) && operands < length)
        result.displacement = signed_at(padded + operands, length - operands);
    return result;
}

void decode_retire_times(const struct instruction *instruction, bool taken, uint64_t times,
                         struct activity *sum)
{
    sum->of[SIGNAL_INSTRUCTIONS] += times;
    sum->of[SIGNAL_TICKS] += times * instruction->ticks;
    sum->of[SIGNAL_LOADS] += times * instruction->loads;
    sum->of[SIGNAL_STORES] += times * instruction->stores;
    sum->of[SIGNAL_PAUSES] += times * (instruction->ticks == PAUSE_TICKS);
    sum->of[SIGNAL_FENCES] += times * instruction->is_mfence;
    sum->of[SIGNAL_CPUIDS] += times * (instruction->special == SPECIAL_CPUID);
    sum->of[SIGNAL_DOUBLED] += times * instruction->is_doubled;
    sum->of[SIGNAL_OPS] += times * !instruction->is_joined;
    sum->of[SIGNAL_ODD_OPCODES] += times * (instruction->opcode % 2);
    if (instruction->arithmetic.is_op) {
        const struct arithmetic *op = &instruction->arithmetic;
        sum->of[SIGNAL_FP_OPS] += times;
        sum->of[SIGNAL_FP_SCALAR_DOUBLE + op->width] += times * op->operations;
        sum->ops[op->width][op->type] += times;
    }
    if (instruction->is_mmx) {
        sum->of[SIGNAL_MMX] += times;
        sum->of[SIGNAL_MMX_STORES] += times * instruction->stores;
    }
    if (instruction->miscounted)
        sum->of[instruction->miscounted] += times;
    if (instruction->flow == FLOW_CONDITIONAL && !taken)
        sum->of[SIGNAL_NOT_TAKEN] += times;
    else if (instruction->flow == FLOW_CONDITIONAL)
        sum->of[instruction->displacement < 0 ? SIGNAL_TAKEN_BACKWARD : SIGNAL_TAKEN_FORWARD] += times;
    else if (instruction->branch)
        sum->of[instruction->branch] += times;
}

void decode_retire(const struct instruction *instruction, bool taken, struct activity *sum)
{
    decode_retire_times(instruction, taken, 1, sum);
}

bool decode_was_taken(const struct instruction *instruction, uint64_t rflags, uint64_t rcx)
{
    bool carry = rflags & FLAG_CF, zero = rflags & FLAG_ZF, sign = rflags & FLAG_SF;
    bool overflow = rflags & FLAG_OF, parity = rflags & FLAG_PF, less = sign != overflow;
    const bool tests[] = {overflow, carry, zero, carry || zero, sign, parity, less, less || zero};

    switch (instruction->opcode) {
    case LOOPNE:
        return rcx && !zero;
    case LOOPE:
        return rcx && zero;
    case LOOP:
        return rcx;
    case JRCXZ:
        return !rcx;
    default:
        return tests[field(instruction->opcode, JCC_TEST)] != (instruction->opcode & 1);
    }
}
