#include "runner/plan/syntax.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

PlanReader plan_reader(Text plan)
{
    bool marked = plan.length >= 3 && text_is((Text){plan.start, 3}, BYTE_ORDER_MARK);
    return (PlanReader){.rest = text_skip(plan, marked ? 3 : 0)};
}

static Text take_line(Text *rest)
{
    Text line = {rest->start, 0};
    while (line.length < rest->length && line.start[line.length] != '\n' && line.start[line.length] != '\r')
        line.length++;
    *rest = text_skip(*rest, line.length);
    bool pair = rest->length >= 2 && rest->start[0] == '\r' && rest->start[1] == '\n';
    *rest = text_skip(*rest, pair ? 2 : 1);
    return line;
}

static Text take_word(Text *text)
{
    Text word = {text->start, 0};
    while (word.length < text->length && word.start[word.length] != ' ' && word.start[word.length] != '\t')
        word.length++;
    *text = text_trim(text_skip(*text, word.length));
    return word;
}

bool plan_next_line(PlanReader *reader, PlanLine *line)
{
    while (reader->rest.length) {
        Text text = text_trim(take_line(&reader->rest));
        reader->number++;
        if (!text.length || text.start[0] == '#')
            continue;
        line->length = text.length;
        line->fields = text_split(&text, " -- ");
        line->judge = text;
        line->word = take_word(&line->fields);
        return true;
    }
    return false;
}

bool plan_next_field(Text *fields, Text *key, Text *value)
{
    if (!fields->length)
        return false;
    *value = take_word(fields);
    *key = text_split(value, "=");
    return true;
}

Text plan_field(Text fields, const char *key)
{
    for (Text name, value; plan_next_field(&fields, &name, &value);)
        if (text_is(name, key))
            return value;
    return (Text){0};
}

bool domain_parse(const Domain *domain, Text text, uint64_t *value)
{
    for (const Name *name = domain->names; name && name->name; name++) {
        if (text_is(text, name->name)) {
            *value = name->value;
            return true;
        }
    }
    return domain->most && text_number(text, value) && *value >= domain->least && *value <= domain->most;
}

const char *domain_name(const Domain *domain, uint64_t value)
{
    for (const Name *name = domain->names; name && name->name; name++)
        if (name->value == value)
            return name->name;
    return NULL;
}

typedef struct {
    uint64_t first, step, count; /* the count is 0 for a mistake */
} Run;

static Run parse_item(const Domain *domain, Text item)
{
    Run run = {.step = 1, .count = 1};
    if (domain_parse(domain, item, &run.first))
        return run;
    Domain numbers = {NULL, domain->least, domain->most};
    uint64_t last;
    if (!domain_parse(&numbers, text_split(&item, ".."), &run.first) ||
        !domain_parse(&numbers, text_split(&item, ":"), &last) || last < run.first ||
        (item.length && !text_number(item, &run.step)) || !run.step)
        return (Run){0};
    run.count = (last - run.first) / run.step + 1;
    return run;
}

uint64_t list_length(const Domain *domain, Text list)
{
    uint64_t length = 0;
    while (list.length) {
        Run run = parse_item(domain, text_split(&list, ","));
        if (!run.count || __builtin_add_overflow(length, run.count, &length))
            return 0;
    }
    return length;
}

uint64_t list_at(const Domain *domain, Text list, uint64_t index)
{
    while (list.length) {
        Run run = parse_item(domain, text_split(&list, ","));
        if (index < run.count)
            return run.first + index * run.step;
        index -= run.count;
    }
    return 0;
}

bool list_has(const Domain *domain, Text list, uint64_t value)
{
    while (list.length) {
        Run run = parse_item(domain, text_split(&list, ","));
        uint64_t beyond = value - run.first;
        if (run.count && value >= run.first && beyond % run.step == 0 && beyond / run.step < run.count)
            return true;
    }
    return false;
}
