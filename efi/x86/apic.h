/* The calling processor's local APIC, in whichever mode the firmware left it. */
#pragma once

#include "runner/lib/base.h"

#define APIC_TASK_PRIORITY   0x80
#define APIC_EOI             0xb0
#define APIC_SPURIOUS        0xf0
#define APIC_LVT_TIMER       0x320
#define APIC_LVT_PERFORMANCE 0x340
#define APIC_LVT_LINT0       0x350
#define APIC_TIMER_INITIAL   0x380
#define APIC_TIMER_CURRENT   0x390
#define APIC_TIMER_DIVIDE    0x3e0

#define X2APIC_MSR(offset) (0x800 + (offset) / 16)

#define LVT_NMI    0x400U
#define LVT_MASKED 0x10000U

#define IPI_NMI     0x4400U
#define IPI_INIT    0x4500U
#define IPI_STARTUP 0x4600U /* plus the page number */

/* Learns the mode and the address from the boot processor. False if its APIC is switched off. */
bool apic_start(void);
bool apic_is_x2apic(void);
uintptr_t apic_address(void);

/* Puts this processor's APIC in the boot processor's mode, and enables it: until then no LVT entry unmasks.
 */
void apic_enable(void);

uint32_t apic_id(void);
uint32_t apic_read(unsigned offset);
void apic_write(unsigned offset, uint32_t value);
bool apic_can_reach(uint32_t id);
void apic_send(uint32_t id, uint32_t ipi);
