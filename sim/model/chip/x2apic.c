#include "model/chip/x2apic.h"

#include "model/core/apic.h"
#include "model/state/faults.h"

enum { APIC_BASE = 0x1b, FIRST_MSR = 0x800, MSRS = 0x100, REGISTER_SPACING = 16 };
enum { CLUSTER_SIZE = 16, CLUSTER_SHIFT = 16 };
enum { READABLE = 1, WRITABLE = 2 };

#define BASE_BSP     BIT(8)
#define BASE_X2APIC  BIT(10)
#define BASE_ENABLED BIT(11)
#define BASE_VALUE   (APIC_PAGE | BASE_ENABLED | BASE_X2APIC)

#define ICR_RESERVED (BITS(13, 12) | BITS(17, 16) | BITS(31, 20))

static bool is_on(const struct cpu *cpu)
{
    return cpu->config->injected[FAULT_X2APIC];
}

bool x2apic_claims(const struct cpu *cpu, uint32_t msr)
{
    return msr - FIRST_MSR < MSRS || (msr == APIC_BASE && is_on(cpu));
}

static unsigned offset_of(uint32_t msr)
{
    return (msr - FIRST_MSR) * REGISTER_SPACING;
}

/* QEMU's APIC lacks AMD's extended LVT entries, so they are kept here. They start masked. */
static uint32_t *extended_lvt(const struct cpu *cpu, uint32_t msr)
{
    enum { FIRST_ENTRY = 0x850 };
    bool is_entry = is_on(cpu) && cpu->type->has_ibs && msr - FIRST_ENTRY < LENGTH(cpu->extended_lvt);
    return is_entry ? (uint32_t *)&cpu->extended_lvt[msr - FIRST_ENTRY] : NULL;
}

static unsigned access_to(unsigned offset)
{
    if (offset == APIC_EOI || offset == APIC_SELF_IPI)
        return WRITABLE;
    if (offset == APIC_ID || offset == APIC_VERSION || offset == APIC_PPR || offset == APIC_LDR ||
        offset == APIC_CURRENT_COUNT || (offset >= APIC_ISR && offset < APIC_ESR))
        return READABLE;
    if (offset == APIC_TPR || offset == APIC_SPURIOUS || offset == APIC_ESR || offset == APIC_ICR ||
        offset == APIC_DIVIDE || (offset >= APIC_LVT_TIMER && offset <= APIC_INITIAL_COUNT))
        return READABLE | WRITABLE;
    return 0;
}

static uint64_t read_register(const struct cpu *cpu, unsigned offset)
{
    const struct guest *guest = cpu->machine->guest;
    uint32_t id = guest->apic_read(cpu->index, APIC_ID) >> APIC_ID_SHIFT;

    if (offset == APIC_ID)
        return id;
    if (offset == APIC_LDR)
        return id / CLUSTER_SIZE << CLUSTER_SHIFT | BIT(id % CLUSTER_SIZE);
    uint64_t high = offset == APIC_ICR ? cpu->ipi_destination : 0;
    return high << 32 | guest->apic_read(cpu->index, offset);
}

bool x2apic_read(const struct cpu *cpu, uint32_t msr, uint64_t *value)
{
    if (msr == APIC_BASE)
        *value = BASE_VALUE | (cpu->index ? 0 : BASE_BSP);
    else if (extended_lvt(cpu, msr))
        *value = *extended_lvt(cpu, msr) ^ LVT_MASKED;
    else if (is_on(cpu) && access_to(offset_of(msr)) & READABLE)
        *value = read_register(cpu, offset_of(msr));
    else
        return false;
    return true;
}

bool x2apic_accepts(const struct cpu *cpu, uint32_t msr, uint64_t value)
{
    unsigned offset = offset_of(msr);

    if (msr == APIC_BASE)
        return (value & ~BASE_BSP) == BASE_VALUE;
    if (extended_lvt(cpu, msr))
        return value <= UINT32_MAX;
    if (!is_on(cpu) || !(access_to(offset) & WRITABLE))
        return false;
    if (offset == APIC_EOI || offset == APIC_ESR)
        return value == 0;
    if (offset == APIC_ICR)
        return !(value & ICR_RESERVED);
    return value <= (offset == APIC_SELF_IPI ? ICR_VECTOR : UINT32_MAX);
}

static void send(const struct cpu *cpu, uint32_t destination, uint32_t command)
{
    /* Cut to the xAPIC's 8 bits, such a destination would name the wrong processor. */
    if (destination >= APIC_BROADCAST && destination != UINT32_MAX && !(command & ICR_SHORTHAND))
        return;
    cpu->machine->guest->apic_write(cpu->index, APIC_ICR_HIGH, destination << APIC_ID_SHIFT);
    cpu->machine->guest->apic_write(cpu->index, APIC_ICR, command);
}

void x2apic_write(struct cpu *cpu, uint32_t msr, uint64_t value)
{
    unsigned offset = offset_of(msr);

    if (msr == APIC_BASE)
        return;
    if (extended_lvt(cpu, msr)) {
        *extended_lvt(cpu, msr) = value ^ LVT_MASKED;
    } else if (offset == APIC_ICR) {
        cpu->ipi_destination = value >> 32;
        send(cpu, cpu->ipi_destination, value);
    } else if (offset == APIC_SELF_IPI) {
        send(cpu, 0, value | ICR_TO_SELF);
    } else {
        cpu->machine->guest->apic_write(cpu->index, offset, value);
    }
}
