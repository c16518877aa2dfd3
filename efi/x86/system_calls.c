#include "efi/x86/system_calls.h"

#include "efi/platform.h"
#include "efi/x86/instructions.h"
#include "efi/x86/paging.h"

/* SDM volume 3, "Fast System Calls in 64-Bit Mode". */
#define MSR_STAR          0xc0000081U
#define MSR_LSTAR         0xc0000082U
#define MSR_FMASK         0xc0000084U
#define EFER_SYSTEM_CALLS BIT(0)
#define RFLAGS_INTERRUPTS BIT(9)

_Static_assert(KERNEL_DATA == KERNEL_CODE + 8 && USER_CODE == USER_DATA + 8,
               "as SYSCALL and SYSRET load them");

IN_ASSEMBLY extern const uint8_t system_call_entry[];

/* For asm/system_calls.asm. */
uintptr_t demand_page;
uint64_t *demand_entry;

bool system_calls_start(void)
{
    void *page = platform_allocate(PAGE_SIZE);
    demand_page = page ? paging_map_small((uintptr_t)page, PAGE_SIZE) : 0;
    demand_entry = demand_page ? paging_small_entry(demand_page) : NULL;
    return demand_entry;
}

bool system_calls_guard(Cpu *cpu, void (*work)(void *), void *argument)
{
    const struct {
        uint32_t msr;
        uint64_t value;
    } wanted[] = {
        {MSR_STAR, (USER_DATA - 8ULL) << 48 | (uint64_t)KERNEL_CODE << 32},
        {MSR_LSTAR, (uintptr_t)system_call_entry},
        {MSR_FMASK, RFLAGS_INTERRUPTS},
        {MSR_EFER, rdmsr(MSR_EFER) | EFER_SYSTEM_CALLS},
    };
    uint64_t found[LENGTH(wanted)];
    for (size_t i = 0; i < LENGTH(wanted); i++) {
        found[i] = rdmsr(wanted[i].msr);
        wrmsr(wanted[i].msr, wanted[i].value);
    }
    bool ended = cpu_guard(cpu, work, argument);
    for (size_t i = 0; i < LENGTH(wanted); i++)
        wrmsr(wanted[i].msr, found[i]);
    return ended;
}
