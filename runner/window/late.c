#include "runner/window/late.h"

#include "runner/cpu/tsc.h"

/*
 * A wait lasts both a time and a number of turns: skid is a number of instructions on some chips, and an SMI
 * can use up the time.
 */
typedef struct {
    uint64_t ticks, turns;
} Wait;

#define LONG_TIME  (50 * MILLISECOND)
#define LONG_TURNS 4096
/* While interrupts keep being lost, only one wait in so many is long. The others outlast the latest seen. */
#define LONG_WAIT_PERIOD 64
#define HEADROOM         4

bool late_wait(Window *window, bool (*has_come)(void *), void *argument)
{
    static Wait latest;
    static unsigned losses;
    Wait limit = {MAX(tsc_ticks(LATE_TIME), HEADROOM * latest.ticks), HEADROOM * latest.turns};
    Wait longest = {tsc_ticks(LONG_TIME), LONG_TURNS};
    if (losses % LONG_WAIT_PERIOD == 0 || limit.ticks > longest.ticks || limit.turns > longest.turns)
        limit = longest;

    uint64_t start = rdtsc(), turns = 0;
    for (bool last = false; !has_come(argument); turns++) {
        if (last) {
            losses++;
            return false;
        }
        last = !tsc_wait(start + limit.ticks) && turns >= limit.turns;
        outlast_skid();
    }
    window->lateness = rdtsc() - start;
    latest = (Wait){MAX(latest.ticks, window->lateness), MAX(latest.turns, turns)};
    losses = 0;
    return true;
}
