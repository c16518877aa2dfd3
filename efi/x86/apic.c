#include "efi/x86/apic.h"

#include "efi/x86/instructions.h"
#include "runner/cpu/tsc.h"

#define MSR_APIC_BASE 0x1b
#define BASE_X2APIC   BIT(10)
#define BASE_ENABLED  BIT(11)

#define APIC_ID           0x20
#define APIC_COMMAND      0x300
#define APIC_COMMAND_HIGH 0x310
#define COMMAND_PENDING   BIT(12)
#define SPURIOUS_ENABLED  BIT(8)
#define XAPIC_BROADCAST   0xff

static uint64_t base;

bool apic_start(void)
{
    base = rdmsr(MSR_APIC_BASE);
    return base & BASE_ENABLED;
}

bool apic_is_x2apic(void)
{
    return base & BASE_X2APIC;
}

uintptr_t apic_address(void)
{
    return base & ~(PAGE_SIZE - 1);
}

void apic_enable(void)
{
    uint64_t own = rdmsr(MSR_APIC_BASE);
    if (apic_is_x2apic() && !(own & BASE_X2APIC))
        wrmsr(MSR_APIC_BASE, own | BASE_X2APIC);
    apic_write(APIC_SPURIOUS, apic_read(APIC_SPURIOUS) | SPURIOUS_ENABLED);
}

uint32_t apic_read(unsigned offset)
{
    return apic_is_x2apic() ? rdmsr(X2APIC_MSR(offset)) : *(volatile uint32_t *)(apic_address() + offset);
}

void apic_write(unsigned offset, uint32_t value)
{
    if (apic_is_x2apic())
        wrmsr(X2APIC_MSR(offset), value);
    else
        *(volatile uint32_t *)(apic_address() + offset) = value;
}

uint32_t apic_id(void)
{
    return apic_read(APIC_ID) >> (apic_is_x2apic() ? 0 : 24);
}

bool apic_can_reach(uint32_t id)
{
    return apic_is_x2apic() || id < XAPIC_BROADCAST;
}

void apic_send(uint32_t id, uint32_t ipi)
{
    /* A write to the x2APIC does not wait for earlier stores, which the receiver must see. */
    __asm__ volatile("mfence; lfence" : : : "memory");
    if (apic_is_x2apic()) {
        wrmsr(X2APIC_MSR(APIC_COMMAND), (uint64_t)id << 32 | ipi);
        return;
    }
    for (uint64_t deadline = tsc_deadline(10 * MILLISECOND);
         apic_read(APIC_COMMAND) & COMMAND_PENDING && tsc_wait(deadline);)
        ;
    apic_write(APIC_COMMAND_HIGH, id << 24);
    apic_write(APIC_COMMAND, ipi);
}
