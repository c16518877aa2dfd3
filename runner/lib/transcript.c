#include "runner/lib/transcript.h"

static const char *const words[ACCESS_KINDS] = {
    [ACCESS_WRMSR] = "",          [ACCESS_RDMSR] = "rdmsr.",         [ACCESS_RDPMC] = "rdpmc.",
    [ACCESS_STORE] = "store.",    [ACCESS_LOAD] = "load.",           [ACCESS_WRITE_LVT] = "wrlvt.",
    [ACCESS_READ_LVT] = "rdlvt.", [ACCESS_WRITE_CR4] = "cr4.",       [ACCESS_INTERRUPTS] = "nmis.",
    [ACCESS_PERF_TYPE] = "type.", [ACCESS_PERF_OPEN] = "open.",      [ACCESS_PERF_CONFIG1] = "config1.",
    [ACCESS_RUN] = "run",         [ACCESS_CLEAR_BRANCHES] = "clear", [ACCESS_FAULT] = "fault",
};

void transcript_add(Transcript *transcript, AccessKind kind, uint64_t number, uint64_t value)
{
    if (transcript->count < MAX_ACCESSES)
        transcript->accesses[transcript->count] = (Access){kind, number, value};
    transcript->count++;
}

void transcript_copy(Transcript *to, const Transcript *from)
{
    to->count = from->count;
    __builtin_memcpy(to->accesses, from->accesses, MIN(from->count, MAX_ACCESSES) * sizeof(Access));
}

size_t transcript_room(const Transcript *transcript)
{
    if (transcript->count > MAX_ACCESSES)
        return LINE_LIMIT;
    return sizeof " sibling_writes" + transcript->count * sizeof ",config1.123456789abc:123456789abcdef0";
}

void transcript_print(const Transcript *transcript, Line *line, const char *key)
{
    if (transcript->count)
        line_add(line, " %s", key);
    for (unsigned i = 0; i < transcript->count; i++) {
        const Access *access = &transcript->accesses[i];
        line_add(line, "%c%s", i ? ',' : '=', words[access->kind]);
        if (access->kind < ACCESS_RUN)
            line_add(line, "%lx:%lx", access->number, access->value);
    }
}
