#include "runner/lib/text.h"

Text text_of(const char *string)
{
    size_t length = 0;
    while (string[length])
        length++;
    return (Text){string, length};
}

bool text_equal(Text a, Text b)
{
    return a.length == b.length && (!a.length || __builtin_memcmp(a.start, b.start, a.length) == 0);
}

bool text_is(Text text, const char *string)
{
    size_t i = 0;
    while (i < text.length && string[i] && text.start[i] == string[i])
        i++;
    return i == text.length && !string[i];
}

Text text_skip(Text text, size_t count)
{
    count = MIN(count, text.length);
    return count ? (Text){text.start + count, text.length - count} : text;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

Text text_trim(Text text)
{
    while (text.length && is_blank(text.start[0]))
        text = text_skip(text, 1);
    while (text.length && is_blank(text.start[text.length - 1]))
        text.length--;
    return text;
}

Text text_split(Text *text, const char *separator)
{
    Text head = *text, wanted = text_of(separator);
    for (size_t i = 0; i + wanted.length <= head.length; i++) {
        if (head.start[i] == separator[0] && text_equal((Text){head.start + i, wanted.length}, wanted)) {
            head.length = i;
            break;
        }
    }
    *text = text_skip(*text, head.length + wanted.length);
    return head;
}

bool text_lists(Text list, Text item)
{
    while (list.length)
        if (text_equal(text_split(&list, ","), item))
            return true;
    return false;
}

int text_hex_digit(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    int lower = c | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool text_number(Text text, uint64_t *value)
{
    int base = 10;
    if (text.length > 2 && text.start[0] == '0' && (text.start[1] == 'x' || text.start[1] == 'X')) {
        base = 16;
        text = text_skip(text, 2);
    }
    *value = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = text_hex_digit(text.start[i]);
        if (digit < 0 || digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return text.length > 0;
}
