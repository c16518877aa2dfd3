#include "model/records/arch_pebs.h"

#include "model/records/address.h"
#include "model/records/pebs_record.h"

/* A record's header names its groups by the same bits as CFG_C. */
#define GROUP_VECTORS   BIT(49)
#define GROUP_REGISTERS BIT(61)
#define GROUP_MEMORY    BIT(62)
#define GROUP_BASIC     BIT(63)
#define HEADER_64_BIT   BIT(30)
#define CONTROL_RELOAD  BITS(31, 0)

#define BASE_ORDER      BITS(3, 0)
#define BASE_ADDRESS    BITS(51, 12)
#define INDEX_OFFSET    BITS(26, 4)
#define INDEX_FULL      BIT(31)
#define INDEX_INTERRUPT BIT(32)
#define INDEX_THRESHOLD BITS(58, 36)

enum { PAGE = 4096, MEMORY_WORDS = 8 };

uint64_t arch_pebs_groups(const struct cpu *cpu)
{
    return pebs_has_baseline(cpu) ? GROUP_VECTORS | GROUP_REGISTERS | GROUP_MEMORY : 0;
}

bool arch_pebs_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    uint64_t bits = msr == PEBS_BASE    ? BASE_ORDER | BASE_ADDRESS
                    : msr == PEBS_INDEX ? INDEX_OFFSET | INDEX_FULL | INDEX_INTERRUPT | INDEX_THRESHOLD
                                        : PEBS_CONTROL_ENABLE | CONTROL_RELOAD | arch_pebs_groups(cpu);
    return pebs_is_architectural(cpu->type) && !(value & ~bits);
}

uint64_t arch_pebs_reload(const struct intel_counter *counter)
{
    return counter->pebs_control | ~CONTROL_RELOAD;
}

static struct pebs_record capture(const struct cpu *cpu, const struct intel_counter *counter,
                                  uint64_t eventing_ip)
{
    uint64_t groups = counter->pebs_control & arch_pebs_groups(cpu);
    struct pebs_record record = {0};

    if (cpu->config->injected[FAULT_NO_PEBS_GROUPS])
        groups &= ~GROUP_MEMORY;
    pebs_append(&record, GROUP_BASIC | groups | HEADER_64_BIT);
    pebs_skip(&record, 1);
    pebs_append(&record, eventing_ip + cpu->config->fault[FAULT_WRONG_ADDRESS]);
    pebs_append(&record, BIT(counter->bit));
    pebs_append(&record, cpu->machine->guest->tsc());
    pebs_skip(&record, 3);
    if (groups & GROUP_MEMORY) {
        pebs_append(&record, address_of_operand(cpu, eventing_ip));
        pebs_skip(&record, MEMORY_WORDS - 1);
    }
    if (groups & GROUP_REGISTERS) {
        pebs_append_registers(&record, cpu);
        pebs_skip(&record, 2); /* the shadow stack's pointer, and a reserved word */
    }
    if (groups & GROUP_VECTORS) {
        pebs_skip(&record, 2);
        pebs_append_vectors(&record, cpu);
    }
    record.words[0] |= record.size;
    return record;
}

bool arch_pebs_write(struct cpu *cpu, const struct intel_counter *counter, uint64_t eventing_ip)
{
    const struct guest *guest = cpu->machine->guest;
    struct pebs_record record = capture(cpu, counter, eventing_ip);
    uint64_t base = cpu->pebs_base & BASE_ADDRESS, offset = cpu->pebs_index & INDEX_OFFSET;
    uint64_t rest_of_page = PAGE - offset % PAGE, padding = rest_of_page < record.size ? rest_of_page : 0;

    if (offset + padding + record.size > (uint64_t)PAGE << field(cpu->pebs_base, BASE_ORDER))
        cpu->pebs_index |= INDEX_FULL;
    if (cpu->pebs_index & INDEX_FULL)
        return false;
    if (padding)
        guest->write_physical(base + offset, &padding, sizeof padding);
    guest->write_physical(base + offset + padding, record.words, record.size);
    cpu->pebs_index += padding + record.size;
    return true;
}

bool arch_pebs_is_at_threshold(const struct cpu *cpu)
{
    return cpu->pebs_index & INDEX_INTERRUPT &&
           field(cpu->pebs_index, INDEX_OFFSET) >= field(cpu->pebs_index, INDEX_THRESHOLD);
}
