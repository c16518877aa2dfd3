/*
 * The plugin's arguments.
 *
 * They are cpu=NAME, smt=on|off, without=ID|all, inject=NAME:N, unmodelled=warn|stop and
 * trace=handlers|total. To start QEMU by hand, take -cpu and -smp from `pmuvet list cpus --json`, and give
 * -accel tcg,thread=single.
 */
#pragma once

#include "model/state/cpu.h"

/* What the cores that `only-core` does not name have: none of the faults but those of the whole machine. */
struct config config_of_sound_cores(const struct config *config);

/* On a bad argument, says why on stderr and returns false. */
bool config_parse(struct config *config, int argc, char *const *argv);
