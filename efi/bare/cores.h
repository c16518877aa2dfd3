/* The bare machine's processors, and the cores that they make up. */
#pragma once

#include "efi/platform.h"
#include "efi/x86/cpu.h"
#include "runner/window/core.h"

typedef struct {
    Cpu *all;
    unsigned count;
} Cpus;

extern Cpus cpus;

static inline Cpu *boot_cpu(void)
{
    return cpus.all;
}

/* Starts every processor, updates its microcode and surveys the cores. Returns why it cannot, or NULL.
 */
const char *cores_start(Machine *machine, const Platform *platform, const Library *updates);

/* Names the processors that did not start. */
void cores_log_silent(void);
/* Names those that have had to be started again since the last call. */
void cores_log_restarts(void);
