#include "runner/lib/line.h"

void line_clear(Line *line)
{
    line->length = 0;
    line->text[0] = 0;
}

static void add_char(Line *line, char c)
{
    if (line->length < LINE_LIMIT) {
        line->text[line->length++] = c;
        line->text[line->length] = 0;
    }
}

static void add_text(Line *line, Text text)
{
    for (size_t i = 0; i < text.length; i++)
        add_char(line, text.start[i]);
}

static void add_number(Line *line, uint64_t value, unsigned base, unsigned width)
{
    char digits[20];
    unsigned count = 0;
    do {
        digits[count++] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value || count < width);
    while (count)
        add_char(line, digits[--count]);
}

void line_add_list(Line *line, const char *format, va_list arguments)
{
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            add_char(line, *at);
            continue;
        }
        unsigned width = 0;
        if (*++at == '0') {
            width = at[1] - '0';
            at += 2;
        }
        bool wide = *at == 'l';
        at += wide;
        if (*at == 'd') {
            int64_t value = wide ? va_arg(arguments, int64_t) : va_arg(arguments, int);
            if (value < 0)
                add_char(line, '-');
            add_number(line, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, width);
        } else if (*at == 'u' || *at == 'x') {
            uint64_t value = wide ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned);
            add_number(line, value, *at == 'u' ? 10 : 16, width);
        } else if (*at == 's') {
            add_text(line, text_of(va_arg(arguments, const char *)));
        } else if (*at == '.') {
            size_t length = va_arg(arguments, int);
            add_text(line, (Text){va_arg(arguments, const char *), length});
            at += 2;
        } else {
            add_char(line, (char)(*at == 'c' ? va_arg(arguments, int) : '%'));
        }
    }
}

void line_add(Line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line_add_list(line, format, arguments);
    va_end(arguments);
}

static void add_escaped(Line *line, char c, bool reserved)
{
    if (reserved || c < ' ' || c > '~' || c == '#' || c == '*')
        line_add(line, "%%%02x", (uint8_t)c);
    else
        add_char(line, c);
}

void line_add_quoted(Line *line, const char *key, const char *text)
{
    line_add(line, " %s=\"", key);
    for (; *text; text++)
        add_escaped(line, *text, *text == '"' || *text == '%');
    add_char(line, '"');
}

void line_add_printable(Line *line, Text text)
{
    for (size_t i = 0; i < text.length; i++)
        add_escaped(line, (char)(text.start[i] == '\t' ? ' ' : text.start[i]), false);
}
