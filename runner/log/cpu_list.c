#include "runner/log/cpu_list.h"

#include "runner/window/core.h"

#define SHORTEST_RANGE 3
#define LONGEST_ITEM   (sizeof ",4294967295..4294967295:4294967295")

static uint32_t ids[MAX_CPUS];
static unsigned count, printed;

void cpu_list_clear(void)
{
    count = printed = 0;
}

void cpu_list_add(uint32_t apic_id)
{
    if (count < LENGTH(ids))
        ids[count++] = apic_id;
}

unsigned cpu_list_left(void)
{
    return count - printed;
}

/* How many of the next rise evenly, up to `end`. */
static unsigned range_length(unsigned end)
{
    const uint32_t *first = ids + printed;
    unsigned length = 1;
    while (printed + length < end && first[1] > first[0] &&
           first[length] - first[length - 1] == first[1] - first[0])
        length++;
    return length < SHORTEST_RANGE ? 1 : length;
}

unsigned cpu_list_print(Line *line, const char *key, unsigned most)
{
    unsigned start = printed, end = printed + MIN(most, cpu_list_left());
    size_t limit = line->length + CPU_LIST_ROOM - LONGEST_ITEM;
    line_add(line, " %s=", key);
    while (printed < end && line->length < limit) {
        const uint32_t *first = ids + printed;
        unsigned length = range_length(end);
        line_add(line, printed == start ? "%u" : ",%u", first[0]);
        if (length > 1)
            line_add(line, "..%u", first[length - 1]);
        if (length > 1 && first[1] - first[0] > 1)
            line_add(line, ":%u", first[1] - first[0]);
        printed += length;
    }
    return printed - start;
}
