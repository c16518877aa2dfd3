#include "model/code/operands.h"

/*
 * One letter an opcode. Through ModRM, if it names memory: r reads, w writes, m does both.
 * Implicit: L loads, S stores, C copies, D loads twice, E stores twice, I pushes an interrupt frame, J pops
 * one. Both: u reads ModRM and pushes, o pops and writes ModRM, f reads ModRM and pushes twice.
 * g: ModRM's reg field decides.
 */
static const char primary[16][17] = {
    "mmrr..SLmmrr..S.", "mmrr..SLmmrr..SL", "mmrr....mmrr....", "mmrr....rrrr....",
    "................", "SSSSSSSSLLLLLLLL", "SLrr....SrSrSSLL", "................",
    "ggggrrmmwwrrw.ro", "..........E.SL..", "LLSSCCDD..SSLLLL", "................",
    "mmLLrrwwSLDDII.J", "mmmm...Lrgrgrgrg", "........S.......", "......gg......mg",
};

static const char escaped[16][17] = {
    "ggrr...........r", "rwrwrrrw........", "........rwrwrrrr", "................",
    "rrrrrrrrrrrrrrrr", "rrrrrrrrrrrrrrrr", "rrrrrrrrrrrrrrrr", "r...rrr.wr..rrww",
    "................", "wwwwwwwwwwwwwwww", "SL.rmm..SL.mmmgr", "mmrmrrrrr.gmrrrr",
    "mmrwr.rg........", "rrrrrrw.rrrrrrrr", "rrrrrrrwrrrrrrrr", "rrrrrrrSrrrrrrr.",
};

enum { FRAME_WORDS = 5 };
enum { MOVD_OR_MOVQ = 0x7e, MOVBE_OR_CRC32 = 0xf1 };

static const struct group {
    enum opcode_map map;
    uint8_t first, last;
    char by_reg[9];
} groups[] = {
    {MAP_PRIMARY, 0x80, 0x83, "mmmmmmmr"}, /* arithmetic with an immediate; CMP */
    {MAP_PRIMARY, 0xd9, 0xd9, "r.wwrrww"}, /* x87 */
    {MAP_PRIMARY, 0xdb, 0xdb, "rwww.r.w"}, /* x87 */
    {MAP_PRIMARY, 0xdd, 0xdd, "rwwwr.ww"}, /* x87 */
    {MAP_PRIMARY, 0xdf, 0xdf, "rwwwrrww"}, /* x87 */
    {MAP_PRIMARY, 0xf6, 0xf7, "rrmmrrrr"}, /* TEST, NOT, NEG, multiply, divide */
    {MAP_PRIMARY, 0xff, 0xff, "mmufrru."}, /* INC, DEC, CALL, JMP, PUSH */
    {MAP_0F, 0x00, 0x00, "wwrrrr.."},      /* LDTR, TR */
    {MAP_0F, 0x01, 0x01, "wwrrw.r."},      /* GDTR, IDTR, MSW */
    {MAP_0F, 0xae, 0xae, "wrrwwrw."},      /* state save and restore */
    {MAP_0F, 0xba, 0xba, "....rmmm"},      /* bit tests */
    {MAP_0F, 0xc7, 0xc7, ".m.rwwrw"},      /* CMPXCHG8B, XSAVES */
    {MAP_0F38, 0x2e, 0x2f, "wwwwwwww"},    /* VMASKMOV */
    {MAP_0F38, 0x8e, 0x8e, "wwwwwwww"},    /* VPMASKMOV */
    {MAP_0F3A, 0x14, 0x19, "wwwwwwww"},    /* extracts */
    {MAP_0F3A, 0x1d, 0x1d, "wwwwwwww"},    /* VCVTPS2PH */
    {MAP_0F3A, 0x39, 0x39, "wwwwwwww"},    /* VEXTRACTI128 */
};

static char letter_of(const struct encoding *e)
{
    enum { VINSERTF128 = 0x18 };

    if (e->map == MAP_0F && e->opcode == MOVD_OR_MOVQ && e->repeat == PREFIX_REP)
        return 'r';
    if (e->map == MAP_0F38 && e->opcode == MOVBE_OR_CRC32 && !e->repeat)
        return 'w';
    if (e->map == MAP_0F3A && e->opcode == VINSERTF128)
        return 'r';
    if (e->map <= MAP_0F) {
        char letter = (e->map == MAP_0F ? escaped : primary)[e->opcode / 16][e->opcode % 16];
        if (letter != 'g')
            return letter;
    }
    for (const struct group *g = groups; g < groups + LENGTH(groups); g++)
        if (g->map == e->map && g->first <= e->opcode && e->opcode <= g->last)
            return g->by_reg[field(e->modrm, MODRM_REG)];
    return 'r';
}

struct accesses operands_accesses(const struct encoding *encoding)
{
    uint8_t memory = field(encoding->modrm, MODRM_MOD) != MOD_REGISTER;

    switch (letter_of(encoding)) {
    case 'r':
        return (struct accesses){memory, 0};
    case 'w':
        return (struct accesses){0, memory};
    case 'm':
        return (struct accesses){memory, memory};
    case 'u':
        return (struct accesses){memory, 1};
    case 'o':
        return (struct accesses){1, memory};
    case 'f':
        return (struct accesses){memory, 2};
    case 'L':
        return (struct accesses){1, 0};
    case 'S':
        return (struct accesses){0, 1};
    case 'C':
        return (struct accesses){1, 1};
    case 'D':
        return (struct accesses){2, 0};
    case 'E':
        return (struct accesses){0, 2};
    case 'I':
        return (struct accesses){0, FRAME_WORDS};
    case 'J':
        return (struct accesses){FRAME_WORDS, 0};
    default:
        return (struct accesses){0, 0};
    }
}
