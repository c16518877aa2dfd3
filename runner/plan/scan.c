#include "runner/plan/scan.h"

#define NO_CODE "none"

static const char scan_keys[] = "kernels,snippets,each,flip,mirror,lead,follow";
static const char subject_keys[] = "uses,alone,windows";

static Mistake parse_number(Text fields, const char *key, Domain domain, uint64_t *value)
{
    Text text = plan_field(fields, key);
    return !text.start || domain_parse(&domain, text, value) ? NO_MISTAKE
                                                             : (Mistake){"bad value for", text_of(key)};
}

static const Kernel *kernel_of(const Scan *scan, Text item, Library library)
{
    return kernel_find(library, scan->of_snippets ? text_of(SNIPPET_FRAME) : item);
}

static Mistake check_item(const Scan *scan, Text item, Library library)
{
    uint8_t code[MAX_SNIPPET_SIZE];
    const Kernel *kernel = kernel_of(scan, item, library);
    if (!kernel)
        return (Mistake){"no such kernel:", item};
    if (scan->of_snippets && !text_is(item, NO_CODE) &&
        !library_append(&(Library){.bytes = code, .capacity = sizeof code}, item))
        return (Mistake){"bad value for", text_of("snippets")};
    Group group;
    Mistake mistake = group_parse_for(&group, kernel, scan->fields, scan_keys, library);
    if (!mistake.text &&
        (group.points > 1 || group.also_count || group.step_count ||
         group.measure != measure_find(text_of("count")) || group.repeats > MAX_SCAN_REPEATS))
        return (Mistake){"a scan takes no", text_of("list, also, steps or measure, and 8 repeats at most")};
    return mistake;
}

Mistake scan_parse(Scan *scan, Text fields, Library library)
{
    static const Name each_names[] = {
        {"batch", EACH_BATCH}, {"event", EACH_EVENT}, {"counter", EACH_COUNTER}, {0}};
    Text kernels = plan_field(fields, "kernels"), snippets = plan_field(fields, "snippets");
    *scan = (Scan){.fields = fields, .of_snippets = !kernels.length};
    scan->items = scan->of_snippets ? snippets : kernels;
    if (!kernels.length == !snippets.length)
        return (Mistake){"a scan needs one of", text_of("kernels and snippets")};
    Mistake mistake = parse_number(fields, "each", (Domain){each_names, 0, 0}, &scan->each);
    if (!mistake.text)
        mistake = parse_number(fields, "flip", (Domain){NULL, 0, UINT64_MAX}, &scan->flip);
    if (!mistake.text)
        mistake = parse_number(fields, "mirror", (Domain){NULL, 0, scan->each != EACH_BATCH}, &scan->mirror);
    if (!mistake.text)
        mistake = parse_number(fields, "lead", (Domain){NULL, 0, !scan->of_snippets}, &scan->lead);
    if (!mistake.text)
        mistake =
            parse_number(fields, "follow", (Domain){NULL, 0, scan->each != EACH_BATCH && !scan->of_snippets},
                         &scan->follow);
    for (Text items = scan->items; !mistake.text && items.length;)
        mistake = check_item(scan, text_split(&items, ","), library);
    return mistake;
}

Mistake subject_parse(Subject *subject, Text fields, Library library)
{
    const Kernel *any = kernel_find(library, text_of(SNIPPET_FRAME));
    if (!any || !plan_field(fields, "event").start)
        return (Mistake){"missing key:", text_of("event")};
    Group group;
    Mistake mistake = group_parse_for(&group, any, fields, subject_keys, library);
    if (mistake.text)
        return mistake;
    if (group.step_count > MAX_EVENT_STEPS)
        return (Mistake){"an event may have at most", text_of("two steps")};
    *subject = (Subject){.event = group.event,
                         .local_gate = group.local_gate,
                         .plain_write = group.plain_write,
                         .step_count = group.step_count};
    __builtin_memcpy(subject->steps, group.steps, sizeof subject->steps);
    for (uint64_t i = 0; i < group.lengths[AXIS_COUNTER]; i++)
        subject->counters |= BIT(list_at(&axes[AXIS_COUNTER].domain, group.lists[AXIS_COUNTER], i));
    mistake = parse_number(fields, "uses", (Domain){NULL, 0, UINT64_MAX}, &subject->uses);
    if (!mistake.text)
        mistake = parse_number(fields, "windows", (Domain){NULL, 0, 1}, &subject->windows);
    return mistake.text ? mistake : parse_number(fields, "alone", (Domain){NULL, 0, 1}, &subject->alone);
}

/*
 * The frame's body is room for the longest snippet. The snippet goes at the end of that room, and the turn
 * starts where it does. The copies take turns, because a machine may remember the last kernel by its address.
 */
static const Kernel *framed(const Kernel *frame, Text hex, uint8_t *copies)
{
    enum { OPENING_WRITE = 2, DECREMENT = 3, BRANCH = 2 };
    static unsigned turn;
    uint8_t *bytes = copies + ++turn % 2UL * (SNIPPET_ROOM / 2);
    Kernel *kernel = (Kernel *)bytes;
    uint32_t end = frame->body + MAX_SNIPPET_SIZE, size = text_is(hex, NO_CODE) ? 0 : hex.length / 2;
    __builtin_memcpy(bytes, frame, frame->size);
    kernel->body = end - size;
    kernel->open = kernel->body - OPENING_WRITE;
    __builtin_memcpy(bytes + kernel->open, kernel_at(frame, frame->open), OPENING_WRITE);
    library_append(&(Library){.bytes = bytes + kernel->body, .capacity = size}, hex);
    bytes[end + DECREMENT + BRANCH - 1] = -(size + DECREMENT + BRANCH);
    return kernel;
}

void scan_group(const Scan *scan, Text item, Library library, Group *group)
{
    const Kernel *kernel = kernel_of(scan, item, library);
    if (scan->of_snippets)
        kernel = framed(kernel, item, library.bytes + library.capacity);
    group_parse_for(group, kernel, scan->fields, scan_keys, library);
}
