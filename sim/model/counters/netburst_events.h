/*
 * Which ESCR feeds which NetBurst counter, and the events that the ESCRs can select.
 *
 * Assumed: tc_deliver_mode counts ticks, with an active thread in Deliver and a halted one Inactive.
 * fsb_data_activity counts one DRDY_OWN for each load of either thread.
 */
#pragma once

#include "model/state/cpu.h"

bool netburst_escr_exists(uint32_t msr);

/* The MSR of the ESCR that a counter's CCCR selects, or 0 if there is none. */
uint32_t netburst_escr_of(unsigned counter, unsigned escr_select);

/* False if the event is not modelled. */
bool netburst_event(uint32_t escr_msr, unsigned event_select, unsigned event_mask, struct source *source);

/* Whether the event of the counter that has this input is not modelled. `code` names it. */
bool netburst_is_unknown(const struct cpu *core, const struct input *input, uint64_t *code);
