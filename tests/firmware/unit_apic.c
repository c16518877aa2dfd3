/* x2APIC IDs above 255, which QEMU's TCG cannot have. */
#include "efi/x86/apic.h"
#include "efi/x86/instructions.h"
#include "runner/cpu/tsc.h"
#include "tests/firmware/expect.h"

static uint64_t msrs[0x900];

uint64_t rdmsr(uint32_t msr)
{
    return msrs[msr];
}

void wrmsr(uint32_t msr, uint64_t value)
{
    msrs[msr] = value;
}

uint64_t tsc_deadline(uint64_t microseconds)
{
    return microseconds;
}

bool tsc_wait(uint64_t deadline)
{
    return !deadline;
}

int main(void)
{
    EXPECT(!apic_start());
    msrs[0x1b] = 0xfee00800;
    EXPECT(apic_start() && !apic_is_x2apic() && apic_can_reach(254) && !apic_can_reach(300));

    msrs[0x1b] = 0xfee00c00;
    msrs[0x802] = 300;
    EXPECT(apic_start() && apic_id() == 300 && apic_can_reach(301));
    apic_send(301, IPI_NMI);
    EXPECT(msrs[0x830] == (301ULL << 32 | 0x4400));

    /* A processor that the firmware left in the other mode follows the boot processor. */
    msrs[0x1b] = 0xfee00800;
    apic_enable();
    EXPECT(msrs[0x1b] == 0xfee00c00 && msrs[0x80f] == 0x100);
}
