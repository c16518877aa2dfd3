#include "model/code/miscounted.h"

#include "model/code/activity.h"

enum { ANY_REG = 0xff };
enum form { ANY_FORM, IN_MEMORY, IN_REGISTER, REPEATED };

static const struct opcodes {
    enum opcode_map map;
    uint8_t first, last, regs; /* a bit for each ModRM reg value */
    enum form form;
    enum signal signal;
} miscounted[] = {
    {MAP_PRIMARY, 0x38, 0x3d, ANY_REG, ANY_FORM, SIGNAL_COMPARES},
    {MAP_PRIMARY, 0x80, 0x83, BIT(7), ANY_FORM, SIGNAL_COMPARES},
    {MAP_PRIMARY, 0xa4, 0xa5, ANY_REG, REPEATED, SIGNAL_STRINGS},
    {MAP_PRIMARY, 0xaa, 0xab, ANY_REG, REPEATED, SIGNAL_STRINGS},
    {MAP_PRIMARY, 0xcf, 0xcf, ANY_REG, ANY_FORM, SIGNAL_IRETS},
    {MAP_PRIMARY, 0xd9, 0xd9, BIT(4) | BIT(5), IN_MEMORY, SIGNAL_RECOUNTED}, /* FLDENV, FLDCW */
    {MAP_PRIMARY, 0xdd, 0xdd, BIT(4), IN_MEMORY, SIGNAL_RECOUNTED},          /* FRSTOR */
    {MAP_0F, 0x30, 0x30, ANY_REG, ANY_FORM, SIGNAL_MSR_WRITES},
    {MAP_0F, 0x77, 0x77, ANY_REG, ANY_FORM, SIGNAL_RECOUNTED},            /* EMMS */
    {MAP_0F, 0xae, 0xae, BIT(6) | BIT(7), IN_REGISTER, SIGNAL_RECOUNTED}, /* MFENCE, SFENCE */
    {MAP_0F38, 0x2c, 0x2f, ANY_REG, IN_MEMORY, SIGNAL_STRINGS}, /* VMASKMOV, which shares their erratum */
    {MAP_0F, 0xf7, 0xf7, ANY_REG, ANY_FORM, SIGNAL_RECOUNTED},  /* MASKMOVQ */
};

static bool has_form(const struct encoding *e, enum form form)
{
    if (form == REPEATED)
        return e->repeat;
    return form == ANY_FORM || (form == IN_REGISTER) == (field(e->modrm, MODRM_MOD) == MOD_REGISTER);
}

uint8_t miscounted_signal(const struct encoding *e)
{
    if (e->locked)
        return SIGNAL_LOCKED;
    for (const struct opcodes *t = miscounted; t < miscounted + LENGTH(miscounted); t++)
        if (t->first <= e->opcode && e->opcode <= t->last && t->map == e->map &&
            t->regs & BIT(field(e->modrm, MODRM_REG)) && has_form(e, t->form))
            return t->signal;
    return 0;
}
