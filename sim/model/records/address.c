#include "model/records/address.h"

#include "model/state/faults.h"

enum { MOV_STORE = 0x89, MOV_LOAD = 0x8b, RIP_RELATIVE = 5 };

#define REX_B BIT(0)
#define REX_R BIT(2)

uint64_t address_of_operand(const struct cpu *cpu, uint64_t ip)
{
    /* From the order of the encodings to that of `struct registers`. */
    static const unsigned places[16] = {0, 2, 3, 1, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    const struct guest *guest = cpu->machine->guest;
    uint8_t bytes[7];
    struct registers registers;

    if (!guest->read(cpu->index, ip, bytes, sizeof bytes))
        return 0;
    uint8_t rex = bytes[0] / 16 == REX_ROW ? bytes[0] : 0;
    const uint8_t *code = bytes + (rex != 0);
    unsigned mod = field(code[1], MODRM_MOD), rm = field(code[1], MODRM_RM);
    unsigned base = rm + (rex & REX_B ? 8 : 0), other = field(code[1], MODRM_REG) + (rex & REX_R ? 8 : 0);
    if (code[0] != MOV_STORE && (code[0] != MOV_LOAD || base == other))
        return 0;
    if (mod == MOD_REGISTER || rm == HAS_SIB || (!mod && rm == RIP_RELATIVE))
        return 0;
    int32_t displacement = mod == 1 ? (int8_t)code[2] : 0;
    if (mod == 2)
        __builtin_memcpy(&displacement, code + 2, sizeof displacement);
    guest->registers(cpu->index, &registers);
    return registers.general[places[base]] + displacement + cpu->config->fault[FAULT_WRONG_ADDRESS];
}
