#include "model/records/pebs_record.h"

#include "model/records/address.h"
#include "model/records/lbr.h"
#include "model/state/faults.h"

enum { FIRST_ADAPTIVE_FORMAT = 4, LATENCY_SHIFT = 32, SIZE_SHIFT = 48, MEMORY_WORDS = 4, VECTORS = 16 };

bool pebs_is_adaptive(const struct core_type *type)
{
    return type->pebs_format >= FIRST_ADAPTIVE_FORMAT;
}

bool pebs_is_architectural(const struct core_type *type)
{
    return type->pebs_format == ARCHITECTURAL_PEBS;
}

bool pebs_has_baseline(const struct cpu *cpu)
{
    return pebs_is_adaptive(cpu->type) && !cpu->config->injected[FAULT_BASIC_PEBS];
}

void pebs_append(struct pebs_record *record, uint64_t word)
{
    record->words[record->size / sizeof word] = word;
    record->size += sizeof word;
}

void pebs_skip(struct pebs_record *record, unsigned words)
{
    record->size += words * sizeof(uint64_t);
}

void pebs_append_registers(struct pebs_record *record, const struct cpu *cpu)
{
    /* An adaptive record has the first eight in the order of their encodings. */
    static const unsigned encoded[] = {0, 2, 3, 1, 7, 6, 4, 5};
    struct registers registers;

    cpu->machine->guest->registers(cpu->index, &registers);
    pebs_append(record, registers.rflags);
    pebs_append(record, registers.rip + cpu->config->fault[FAULT_WRONG_ADDRESS]);
    for (unsigned i = 0; i < LENGTH(registers.general); i++)
        pebs_append(record,
                    registers.general[pebs_is_adaptive(cpu->type) && i < LENGTH(encoded) ? encoded[i] : i]);
}

void pebs_append_vectors(struct pebs_record *record, const struct cpu *cpu)
{
    for (unsigned i = 0; i < VECTORS; i++) {
        cpu->machine->guest->vector(cpu->index, i, &record->words[record->size / sizeof(uint64_t)]);
        pebs_skip(record, 2);
    }
}

static struct pebs_record adaptive(const struct cpu *cpu, const struct intel_counter *counter,
                                   uint64_t eventing_ip)
{
    uint64_t groups = counter->adaptive ? cpu->pebs_data_cfg : 0;
    struct pebs_record record = {0};

    /* The retire latency, here always one tick, lies between the groups and the size (Linux's ds.c). */
    pebs_append(&record, groups | (uint64_t)cpu->type->has_retire_latency << LATENCY_SHIFT);
    pebs_append(&record, eventing_ip + cpu->config->fault[FAULT_WRONG_ADDRESS]);
    pebs_append(&record, BIT(counter->bit));
    pebs_append(&record, cpu->machine->guest->tsc());
    for (unsigned i = 0; groups & PEBS_GROUP_MEMORY && i < MEMORY_WORDS; i++)
        pebs_append(&record, i ? 0 : address_of_operand(cpu, eventing_ip));
    if (groups & PEBS_GROUP_REGISTERS)
        pebs_append_registers(&record, cpu);
    if (groups & PEBS_GROUP_VECTORS)
        pebs_append_vectors(&record, cpu);
    for (unsigned age = 0; groups & PEBS_GROUP_BRANCHES && age <= field(groups, PEBS_BRANCH_COUNT); age++)
        for (unsigned i = 0; i < LENGTH(cpu->lbr.words[0]); i++)
            pebs_append(&record, lbr_entry(cpu, age)[i]);
    record.words[0] |= (uint64_t)record.size << SIZE_SHIFT;
    return record;
}

struct pebs_record pebs_capture(const struct cpu *cpu, const struct intel_counter *counter,
                                uint64_t eventing_ip)
{
    unsigned format = cpu->type->pebs_format;
    struct pebs_record record = {0};

    if (pebs_is_adaptive(cpu->type))
        return adaptive(cpu, counter, eventing_ip);
    pebs_append_registers(&record, cpu);
    if (format >= 1) {
        /* Format 3 names the counter; earlier ones copy GLOBAL_STATUS. */
        pebs_append(&record, BIT(counter->bit) | (format >= 3 ? 0 : cpu->intel.status));
        pebs_append(&record, format >= 2 ? address_of_operand(cpu, eventing_ip) : 0);
        pebs_skip(&record, 2); /* source and latency */
    }
    if (format >= 2) {
        pebs_append(&record, eventing_ip + cpu->config->fault[FAULT_WRONG_ADDRESS]);
        pebs_append(&record, 0); /* TSX */
    }
    if (format >= 3)
        pebs_append(&record, cpu->machine->guest->tsc());
    return record;
}
