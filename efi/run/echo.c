#include "run/echo.h"

#include "run/log.h"

#define PROSE "title,source,source_amd,prediction,says,decoded"

void echo_fields(Line *record, const PlanLine *line, const char *left_out)
{
    Text fields = line->fields;
    for (Text key, value; plan_next_field(&fields, &key, &value);) {
        if (!text_lists(text_of(left_out), key)) {
            line_add(record, " %.*s=", TEXT_ARGS(key));
            line_add_printable(record, value);
        }
    }
}

/* The record that has this part of the plan in full, or 0 if that is to be the present one. */
static uint64_t first_record(const char *judge)
{
    static struct {
        const char *judge;
        uint64_t record;
    } seen[1024];
    size_t i = 0;
    while (i < LENGTH(seen) && seen[i].judge && seen[i].judge != judge)
        i++;
    if (i == LENGTH(seen))
        return 0;
    if (seen[i].judge)
        return seen[i].record;
    seen[i] = (typeof(*seen)){judge, log_count()};
    return 0;
}

/* The judge's values may have spaces, between quotes. */
static Text take_field(Text *text)
{
    Text field = {text->start, 0};
    for (bool quoted = false; field.length < text->length && (quoted || field.start[field.length] != ' ');)
        quoted ^= field.start[field.length++] == '"';
    *text = text_trim(text_skip(*text, field.length));
    return field;
}

/* What is only for people to read is not repeated for each core. */
static void echo_judge(Line *record, Text judge)
{
    uint64_t first = first_record(judge.start);
    line_add(record, " --");
    if (!first) {
        line_add(record, " ");
        line_add_printable(record, judge);
        return;
    }
    line_add(record, " prose=%lu", first);
    while (judge.length) {
        Text field = take_field(&judge), value = field;
        if (!text_lists(text_of(PROSE), text_split(&value, "="))) {
            line_add(record, " ");
            line_add_printable(record, field);
        }
    }
}

void echo_end(Line *record, const PlanLine *line, Text skip)
{
    if (skip.length)
        line_add(record, " skip=%.*s", TEXT_ARGS(skip));
    if (line->judge.length)
        echo_judge(record, line->judge);
    log_commit();
}
