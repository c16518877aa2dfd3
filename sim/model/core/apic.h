/* The registers of the local APIC, as offsets in its page. */
#pragma once

#include "model/bits.h"

#define APIC_PAGE 0xfee00000U

enum {
    APIC_ID = 0x20,
    APIC_VERSION = 0x30,
    APIC_TPR = 0x80,
    APIC_PPR = 0xa0,
    APIC_EOI = 0xb0,
    APIC_LDR = 0xd0,
    APIC_SPURIOUS = 0xf0,
    APIC_ISR = 0x100, /* then TMR and IRR */
    APIC_ESR = 0x280,
    APIC_ICR = 0x300,
    APIC_ICR_HIGH = 0x310,
    APIC_LVT_TIMER = 0x320, /* the first of the LVT */
    APIC_LVTPC = 0x340,
    APIC_INITIAL_COUNT = 0x380,
    APIC_CURRENT_COUNT = 0x390,
    APIC_DIVIDE = 0x3e0,
    APIC_SELF_IPI = 0x3f0,
};

enum { APIC_ID_SHIFT = 24, APIC_BROADCAST = 0xff, DELIVERY_NMI = 4, DELIVERY_STARTUP = 6 };

#define ICR_VECTOR    BITS(7, 0)
#define ICR_DELIVERY  BITS(10, 8)
#define ICR_SHORTHAND BITS(19, 18)
#define ICR_TO_SELF   BIT(18)

#define LVT_MASKED BIT(16)
