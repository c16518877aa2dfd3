/* Views of text that lies elsewhere, and the few things that the plan needs done with them. */
#pragma once

#include "runner/lib/base.h"

typedef struct {
    const char *start;
    size_t length;
} Text;

/* The arguments for "%.*s". */
#define TEXT_ARGS(text) (int)(text).length, (text).start

Text text_of(const char *string);
bool text_is(Text text, const char *string);
bool text_equal(Text a, Text b);
Text text_skip(Text text, size_t count);
Text text_trim(Text text);

/* Returns what precedes the first `separator`, and leaves what follows it. Without one, returns everything.
 */
Text text_split(Text *text, const char *separator);

/* Whether a comma-separated list has this item. */
bool text_lists(Text list, Text item);

/* Decimal or 0x hexadecimal. False for anything else, and for more than 64 bits. */
bool text_number(Text text, uint64_t *value);

/* 0 to 15, or -1. */
int text_hex_digit(char c);
