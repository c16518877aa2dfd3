/* What call.asm needs to know of C. */
#include "runner/lib/offsets.h"
#include "linux/kernels.h"

void offsets(void)
{
    OFFSET(CALL_SETUP, KernelCall, setup);
    OFFSET(CALL_BODY, KernelCall, body);
    OFFSET(CALL_TURNS, KernelCall, turns);
    OFFSET(CALL_SCRATCH, KernelCall, scratch);
    OFFSET(CALL_SHARED, KernelCall, shared);
    OFFSET(CALL_COUNTER_COUNT, KernelCall, counter_count);
    OFFSET(CALL_COUNTERS, KernelCall, counters);
    OFFSET(CALL_BEFORE, KernelCall, before);
    OFFSET(CALL_AFTER, KernelCall, after);
    OFFSET(CALL_OPEN, KernelCall, open);
    OFFSET(CALL_CLOSE, KernelCall, close);
}
