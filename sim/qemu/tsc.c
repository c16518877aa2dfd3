#include "tsc.h"

#include "adapter.h"

static const uint64_t *followed;
static uint64_t offset;

static uint64_t source(void)
{
    return followed ? *followed : adapter_host_tsc();
}

void tsc_idle(bool idle)
{
    static uint64_t since;

    if (since && followed)
        offset += adapter_host_tsc() - since;
    since = idle ? adapter_host_tsc() : 0;
}

void tsc_follow(const uint64_t *ticks)
{
    uint64_t now = tsc_read();
    followed = ticks;
    offset = now - source();
}

uint64_t tsc_read(void)
{
    return source() + offset;
}
