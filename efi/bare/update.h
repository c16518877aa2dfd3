/* Loads the plan's microcode: a stick otherwise sees the BIOS's, not the one that an OS would load. */
#pragma once

#include "efi/bare/cores.h"

/* Between cpu_enter and cpu_leave. Each processor identifies itself again afterwards. */
void update_apply(const Library *updates);
void update_log(void);
