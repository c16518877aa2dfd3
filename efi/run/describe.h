/* The records that say what the log's trials ran on. */
#pragma once

#include "run/machine.h"

void describe_machine(const Machine *machine, const Platform *platform, const char *uart);
void describe_core(const Core *core);
