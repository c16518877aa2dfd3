#include "runner/lib/crc32.h"
#include "runner/lib/tally.h"
#include "tests/firmware/expect.h"

#include <string.h>

static Line line;

static bool wrote(const char *text)
{
    bool same = strcmp(line.text, text) == 0;
    line_clear(&line);
    return same;
}

static void numbers(void)
{
    uint64_t value;
    EXPECT(text_number(text_of("0xFf"), &value) && value == 255);
    EXPECT(text_number(text_of("18446744073709551615"), &value) && value == UINT64_MAX);
    EXPECT(!text_number(text_of("18446744073709551616"), &value));
    EXPECT(!text_number(text_of("12a"), &value));
    EXPECT(!text_number(text_of("0x"), &value));
    EXPECT(!text_number(text_of(""), &value));
}

static void lines(void)
{
    line_add(&line, "%ld %lu %08x %04u %.*s %c%%", INT64_MIN, UINT64_MAX, 0xabU, 7U, 2, "abc", 'z');
    EXPECT(wrote("-9223372036854775808 18446744073709551615 000000ab 0007 ab z%"));
    line_add_quoted(&line, "k", "a \"b\" *#%\n\xe9");
    EXPECT(wrote(" k=\"a %22b%22 %2a%23%25%0a%e9\""));
    for (int i = 0; i < LINE_LIMIT; i++)
        line_add(&line, "xx");
    EXPECT(strlen(line.text) == LINE_LIMIT);
    line_clear(&line);
    EXPECT(crc32_of(text_of("123456789")) == 0xcbf43926);
}

static void tallies(void)
{
    Tally tally = {0};
    tally_add(&tally, &(Tuple){2, {1, -2}});
    tally_add(&tally, &(Tuple){1, {1}});
    tally_add(&tally, &(Tuple){1, {1}});
    tally_print(&tally, &line, "tries");
    EXPECT(wrote(" tries=1/-2,1*2"));
    EXPECT(tally_most_frequent(&tally) == 1);
    for (int i = 2; i < TALLY_ROWS; i++)
        EXPECT(tally_add(&tally, &(Tuple){1, {i}}) == i);
    EXPECT(tally_add(&tally, &(Tuple){1, {99}}) == -1);
    series_print((int64_t[]){5, 5, 6, 5}, 4, &line, "s");
    EXPECT(wrote(" s=5*2,6,5"));
}

int main(void)
{
    numbers();
    lines();
    tallies();
}
