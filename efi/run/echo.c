#include "run/echo.h"

#include "run/log.h"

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

void echo_end(Line *record, const PlanLine *line, Text skip)
{
    if (skip.length)
        line_add(record, " skip=%.*s", TEXT_ARGS(skip));
    if (line->judge.length) {
        line_add(record, " -- ");
        line_add_printable(record, line->judge);
    }
    log_commit();
}
