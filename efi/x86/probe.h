/* What the overflow handler (asm/nmi.asm) does, as data, and what it writes down. */
#pragma once

#include "efi/x86/registers.h"

/* One interrupt. It is also that interrupt's whole stack, so the processor itself writes the address here. */
typedef struct {
    _Alignas(16) uint64_t gate;
    uint64_t status, counter; /* all three as the handler found them */
    uint64_t turns_left;
    uint32_t lvt, early_lvt; /* before the handler's last unmasking, and before an early one */
    uint64_t padding, saved[3];
    Frame frame;
} Sample;

/* How the handler acknowledges an overflow. */
typedef enum {
    ACK_IN_GATE, /* no global status: it clears the flags that are not in `gate_keep` */
    ACK_ALL,     /* it writes the status back, as Linux's intel_pmu_handle_irq does */
    ACK_BITS,    /* only the status's `ack_mask` */
    ACK_LOW,     /* the same in the low half alone, and the LVT entry is not read */
} Ack;

/* The handler is assembled once for each Ack with each set of these. */
enum { DOES_X2APIC = 4, DOES_EARLY = 8, DOES_RELOAD = 16, DOES_TWICE = 32, DOES_PACE = 64, HANDLERS = 128 };

typedef struct Probe {
    Ack ack;
    bool unmasks_early, reloads, load_twice, paces;
    uint64_t gate_off;
    uint32_t gate_msr, gate_keep;
    uint32_t status_msr, ack_msr;
    uint64_t ack_mask;
    uint32_t counter_msr; /* both read and loaded */
    uint64_t reload;

    /* With `paces`, the handler repeats the arithmetic of runner/window/period.c on these. */
    uint64_t mask, sign; /* of the counter */
    int64_t period, shortest, alignment, lag;
    int64_t beyond; /* events from the counter's wrapping until the next sample is due */

    /* Set by probe_arm. */
    volatile uint32_t *lvt;
    const void *last;         /* the sample that fills the buffer, which ends the sampling */
    uint64_t disarmed_vector; /* what the handler then puts in the IDT */
} Probe;

struct Cpu;

/* For the one processor that is to take the interrupts, before the probe is armed and when it is done. */
void probe_attach(struct Cpu *cpu);
void probe_detach(struct Cpu *cpu);

/* For any processor. Disarming is safe at any time. */
void probe_arm(const Probe *settings, Sample *samples, unsigned room);
void probe_disarm(void);
/* Samples since the probe was armed; 0 once it is disarmed. */
unsigned probe_count(void);
