/* The records that say what the log's trials ran on. */
#pragma once

#include "runner/lib/line.h"
#include "runner/window/core.h"

void describe_machine(const Machine *machine);
void describe_processors(const Machine *machine);
void describe_core(const Core *core);

/* Adds a counter's name, as the plan writes it. */
void describe_counter(Line *line, unsigned counter);
