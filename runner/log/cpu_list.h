/* A list of processors, written into as many records as it takes. There is one at a time. */
#pragma once

#include "runner/lib/line.h"

/* The most characters that one record gives to the list. */
#define CPU_LIST_ROOM 600

void cpu_list_clear(void);
void cpu_list_add(uint32_t apic_id);
/* How many have not been printed yet. */
unsigned cpu_list_left(void);

/* Adds ` key=...`, with as many of the rest as fit but at most `most`, and returns how many that was. */
unsigned cpu_list_print(Line *line, const char *key, unsigned most);
