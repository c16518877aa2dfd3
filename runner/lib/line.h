/* A line of output, built piece by piece. What does not fit is dropped. */
#pragma once

#include "runner/lib/text.h"

#include <stdarg.h>

#define LINE_LIMIT 4000

typedef struct {
    size_t length;
    char text[LINE_LIMIT + 1]; /* always terminated */
} Line;

void line_clear(Line *line);

/* Knows %s, %.*s, %c and %%, and %d, %u and %x with an optional zero-padded width of one digit and `l`. */
void line_add(Line *line, const char *format, ...) PRINTF(2);
void line_add_list(Line *line, const char *format, va_list arguments);

/* Adds ` key="text"`, escaped as the log requires. */
void line_add_quoted(Line *line, const char *key, const char *text);

/* Adds text that is escaped already, or should be: only what is not printable ASCII is changed. */
void line_add_printable(Line *line, Text text);
