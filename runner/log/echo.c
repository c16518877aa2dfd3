#include "runner/log/echo.h"

#include "runner/log/log.h"

#define PROSE "title,source,source_amd,prediction,says,decoded"
/* What matters only to judge an erratum's trials. */
#define CLAIMS "aliases,predicts,at_most,sound_from,sound_multiples,guessed,resembles,resemblance,affects"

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

/* The judge's values may have spaces, between quotes. */
static Text take_field(Text *text)
{
    Text field = {text->start, 0};
    for (bool quoted = false; field.length < text->length && (quoted || field.start[field.length] != ' ');)
        quoted ^= field.start[field.length++] == '"';
    *text = text_trim(text_skip(*text, field.length));
    return field;
}

static bool has_key(Text field, const char *keys)
{
    return text_lists(text_of(keys), text_split(&field, "="));
}

static Text find_field(Text judge, const char *key)
{
    while (judge.length) {
        Text field = take_field(&judge);
        if (has_key(field, key))
            return field;
    }
    return (Text){0};
}

static bool is_same(Text a, Text b)
{
    size_t i = 0;
    while (i < a.length && i < b.length && a.start[i] == b.start[i])
        i++;
    return i == a.length && i == b.length;
}

/* The records that have a line's prose. That of another processor's check has only the title. */
static struct Source {
    const char *judge;
    Text says;
    uint64_t record;
    bool is_foreign;
} sources[1024];
static size_t source_count;

/* That of this very line, or else of another with the same script, or NULL. */
static const struct Source *find_source(Text judge, Text says, bool is_foreign)
{
    const struct Source *found = NULL;
    for (const struct Source *each = sources; each < sources + source_count; each++)
        if (each->judge == judge.start ? is_foreign || !each->is_foreign
                                       : !found && says.length && is_same(each->says, says))
            found = each;
    return found;
}

static void echo_without(Line *record, Text judge, const char *left_out)
{
    while (judge.length) {
        Text field = take_field(&judge);
        if (!left_out || !has_key(field, left_out)) {
            line_add(record, " ");
            line_add_printable(record, field);
        }
    }
}

/* What is only for people to read is not repeated, and a script that does not run is not quoted. */
static void echo_judge(Line *record, Text judge, Text skip)
{
    Text says = find_field(judge, "says");
    bool is_foreign = text_is(skip, "cpu");
    const struct Source *source = find_source(judge, says, is_foreign);
    const char *left_out = "says";
    line_add(record, " --");
    if (source) {
        line_add(record, " prose=%lu", source->record);
        if (source->judge == judge.start)
            left_out = is_foreign ? PROSE "," CLAIMS : PROSE;
    } else if (!skip.length || !says.length) {
        if (source_count < LENGTH(sources))
            sources[source_count++] = (struct Source){judge.start, says, log_count(), is_foreign};
        left_out = is_foreign ? "source,source_amd,prediction" : NULL;
    }
    echo_without(record, judge, left_out);
}

void echo_end(Line *record, const PlanLine *line, Text skip)
{
    if (skip.length)
        line_add(record, " skip=%.*s", TEXT_ARGS(skip));
    if (line->judge.length)
        echo_judge(record, line->judge, skip);
    log_commit();
}

void echo_about(const PlanLine *line)
{
    echo_without(log_begin("about"), line->judge, NULL);
    log_commit();
}
