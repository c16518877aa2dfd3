#include "runner/cpu/tsc.h"
#include "runner/machine.h"

#include <time.h>

uint64_t machine_wall_us(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}
