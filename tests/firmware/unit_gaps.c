/* Noticing SMIs by duration. Times are in microseconds. */
#include "runner/cpu/tsc.h"
#include "runner/window/gaps.h"
#include "tests/firmware/expect.h"

#include <unistd.h>

static Pace add(Timing *timing, uint64_t time, unsigned interrupts)
{
    return timing_add(timing, (GapLimit){.percent = 25, .handler_us = 10}, tsc_ticks(time), interrupts);
}

static void a_quicker_window_shows_up_the_earlier_ones(void)
{
    Timing timing = {0};
    EXPECT(add(&timing, 104, 0) == TIMING_USUAL && !timing_has_baseline(&timing, false));
    EXPECT(add(&timing, 4, 0) == TIMING_QUICK && add(&timing, 3, 0) == TIMING_USUAL);
    EXPECT(timing_has_baseline(&timing, false) && !timing_has_baseline(&timing, true));
    EXPECT(add(&timing, 50, 0) == TIMING_SLOW && !timing_blind_spot(&timing));
    EXPECT(add(&timing, 50, 5) == TIMING_USUAL && timing_blind_spot(&timing) >= 70);
}

static void a_long_window_hides_an_smi_only_if_it_cannot_be_split(void)
{
    Timing whole = {0}, splittable = {.splittable = true};
    add(&whole, 2000, 0), add(&splittable, 2000, 0);
    EXPECT(add(&whole, 2050, 0) == TIMING_USUAL && timing_blind_spot(&whole) >= 500);
    EXPECT(add(&splittable, 2050, 0) == TIMING_SLOW && !timing_blind_spot(&splittable));
    EXPECT(timing_has_baseline(&whole, false) && !timing_has_baseline(&splittable, false));
}

static bool splits(uint64_t time, unsigned slow_one_in)
{
    Timing timing = {.splittable = true};
    for (unsigned run = 1; run <= 20; run++)
        add(&timing, run % slow_one_in ? time : time + 100, 0);
    return timing_needs_splitting(&timing);
}

static bool is_erratic(unsigned quick_one_in)
{
    Timing timing = {0};
    for (unsigned run = 1; !timing_has_baseline(&timing, true); run++)
        add(&timing, run % quick_one_in ? 200 : 50, 0);
    return timing_is_erratic(&timing);
}

static unsigned windows_for_a_wary_baseline(unsigned spare_runs)
{
    Timing timing = {0};
    unsigned windows = 0;
    for (; !timing_has_baseline(&timing, true); windows++)
        timing_add(&timing, (GapLimit){.spare_runs = spare_runs}, tsc_ticks(10), 0);
    return windows;
}

static void delay(unsigned microseconds)
{
    usleep(microseconds);
}

int main(void)
{
    tsc_set_khz(tsc_measure_khz(delay));
    a_quicker_window_shows_up_the_earlier_ones();
    a_long_window_hides_an_smi_only_if_it_cannot_be_split();
    EXPECT(windows_for_a_wary_baseline(0) == 20 && windows_for_a_wary_baseline(2) == 7);
    EXPECT(is_erratic(10) && !is_erratic(2));
    EXPECT(splits(2000, 2) && !splits(2000, 10) && !splits(10, 2) && splits(6000, 100));
}
