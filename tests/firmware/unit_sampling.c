#include "runner/measure/spacing.h"
#include "runner/window/period.h"
#include "tests/firmware/expect.h"

static Spacing spaced(int64_t period, int64_t excess, const int64_t *positions, unsigned count, int64_t end)
{
    Spacing spacing = {.limits = spacing_of_events(period, excess)};
    for (unsigned i = 0; i < count; i++)
        spacing_add(&spacing, positions[i], false);
    spacing_end(&spacing, end);
    return spacing;
}

#define SPACED(period, excess, end, ...)                                                                     \
    spaced(period, excess, (int64_t[]){__VA_ARGS__}, LENGTH(((int64_t[]){__VA_ARGS__})), end)

static bool prints(const Gaps *gaps, const char *text)
{
    static Line line;
    line_clear(&line);
    gaps_print(gaps, &line);
    return text_is(text_of(line.text), text);
}

static void pooling(void)
{
    Gaps pool = {0};
    Spacing steady = SPACED(100, 1, 350, 101, 202, 303), stopped = SPACED(100, 1, 500, 101, 202);
    gaps_pool(&pool, &steady);
    gaps_pool(&pool, &stopped);
    EXPECT(prints(&pool, "101*3:298") && spacing_overshoot(&stopped) == 7);
}

/* Every length from 1 to 300, in a scrambled order: none is dropped, or moved across a limit. */
static void more_lengths_than_bins(void)
{
    Spacing spacing = {.limits = spacing_of_events(100, 0)};
    spacing_add(&spacing, 0, false);
    for (int64_t i = 0; i < 300; i++)
        spacing_add(&spacing, spacing.last + 1 + i * 77 % 300, false);
    const GapHistogram *between = &spacing.gaps.between;
    uint64_t close = 0, far = 0, all = 0;
    for (const GapBin *bin = between->bins; bin < between->bins + between->length; bin++) {
        close += bin->most < 50 ? bin->count : 0;
        far += bin->least > 150 ? bin->count : 0;
        all += bin->count;
    }
    EXPECT(between->length == GAP_BINS && close == 49 && far == 150 && all == 300);
}

static void records(void)
{
    Spacing exact = SPACED(100, 0, 399, 100, 200, 300), fused = SPACED(100, 1, 400, 102, 202, 304);
    Spacing shadowed = SPACED(16, 20, 130, 36, 80, 110);
    EXPECT(!exact.surplus && !exact.lost && !fused.surplus && !fused.lost);
    EXPECT(!shadowed.surplus && !shadowed.lost);
    Spacing doubled = SPACED(100, 1, 350, 101, 101, 202, 205, 303);
    EXPECT(doubled.surplus == 2 && !doubled.lost && prints(&doubled.gaps, "0,3,98,101"));
    EXPECT(spacing_shortfall(&doubled) == 4 && !spacing_overshoot(&doubled) && !spacing_shortfall(&fused));
    EXPECT(SPACED(100, 1, 450, 101, 404).lost == 2);
    EXPECT(SPACED(100, 1, 1020, 101).lost >= 8);

    Spacing shared = {.limits = spacing_of_events(100, 1)};
    spacing_add(&shared, 101, false);
    spacing_add(&shared, 102, true);
    spacing_add(&shared, 201, true);
    spacing_add(&shared, 202, false);
    EXPECT(!shared.surplus);
    EXPECT(median((int64_t[]){900, 1, 2, 1, 1}, 5) == 1);
}

/* Where Linux 6.1 took its samples on Broadwell, with no skid. */
static void linux_periods(int64_t period, const int64_t *samples)
{
    Pacer pacer = pacer_start(period, 128, 64);
    for (int64_t at = 0; *samples;) {
        at += pacer.armed;
        if (pacer_step(&pacer, pacer.armed))
            EXPECT(at == *samples++);
    }
}

/* Of 100 records of cycles, `close` come one instruction after the last. */
static int64_t surplus_among_cycles(int64_t close)
{
    Spacing spacing = {.limits = spacing_of_time(200)};
    for (int64_t i = 0; i < 100; i++)
        spacing_add(&spacing, spacing.last + (i && i <= close ? 1 : 200), false);
    spacing_allow_stalls(&spacing, 100);
    return spacing.surplus;
}

int main(void)
{
    EXPECT(surplus_among_cycles(3) == 0 && surplus_among_cycles(20) == 20);
    records();
    pooling();
    more_lengths_than_bins();
    linux_periods(192, (int64_t[]){192, 384, 576, 768, 0});
    linux_periods(160, (int64_t[]){256, 384, 512, 640, 896, 1024, 1152, 1280, 1536, 0});
    linux_periods(200, (int64_t[]){320, 448, 704, 832, 1088, 1216, 1472, 1600, 1920, 0});
}
