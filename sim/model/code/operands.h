/* How often an instruction reads and writes memory, from the opcode maps of the SDM's appendix A. */
#pragma once

#include "model/bits.h"

enum opcode_map { MAP_PRIMARY, MAP_0F, MAP_0F38, MAP_0F3A };
enum { PREFIX_LOCK = 0xf0, PREFIX_REPNE = 0xf2, PREFIX_REP = 0xf3 };

#define MODRM_MOD BITS(7, 6)
#define MODRM_REG BITS(5, 3)
#define MODRM_RM  BITS(2, 0)

enum { REX_ROW = 4, HAS_SIB = 4 };
enum { MOD_REGISTER = 3 };

struct encoding {
    enum opcode_map map;
    uint8_t opcode, modrm;
    bool locked;
    bool has_66; /* as a prefix, or in VEX's field */
    bool is_vex, is_256, vex_w;
    uint8_t repeat; /* PREFIX_REP, PREFIX_REPNE or 0 */
};

struct accesses {
    uint8_t loads, stores;
};

struct accesses operands_accesses(const struct encoding *encoding);
