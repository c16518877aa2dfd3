#include "model/code/floating.h"

#include <string.h>

static struct arithmetic of_width(const struct encoding *e, bool scalar, bool single, uint8_t operations)
{
    unsigned pair = scalar      ? SIGNAL_FP_SCALAR_DOUBLE
                    : e->is_256 ? SIGNAL_FP_256_DOUBLE
                                : SIGNAL_FP_128_DOUBLE;
    return (struct arithmetic){pair + single, operations};
}

struct arithmetic floating_arithmetic(const struct encoding *e)
{
    /* SQRT, RSQRT, RCP, ADD, MUL, SUB, MIN, DIV and MAX; then HADD, HSUB and ADDSUB. */
    static const uint8_t plain[] = {0x51, 0x52, 0x53, 0x58, 0x59, 0x5c, 0x5d, 0x5e, 0x5f};
    static const uint8_t horizontal[] = {0x7c, 0x7d, 0xd0};
    enum { DPPS = 0x40, DPPD = 0x41, FIRST_FMA_ROW = 9, LAST_FMA_ROW = 11, FIRST_FMA_COLUMN = 6 };
    unsigned row = e->opcode / 16, column = e->opcode % 16;

    if (e->map == MAP_0F && memchr(plain, e->opcode, sizeof plain))
        return of_width(e, e->repeat, e->repeat ? e->repeat == PREFIX_REP : !e->has_66, 1);
    if (e->map == MAP_0F && memchr(horizontal, e->opcode, sizeof horizontal))
        return of_width(e, false, e->repeat, 1);
    if (e->map == MAP_0F3A && (e->opcode == DPPS || e->opcode == DPPD))
        return of_width(e, false, e->opcode == DPPS, 2);
    if (e->is_vex && e->map == MAP_0F38 && row >= FIRST_FMA_ROW && row <= LAST_FMA_ROW &&
        column >= FIRST_FMA_COLUMN)
        return of_width(e, column > FIRST_FMA_COLUMN + 1 && column % 2, !e->vex_w, 2);
    return (struct arithmetic){0};
}
