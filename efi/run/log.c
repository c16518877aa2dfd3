#include "run/log.h"

#include "lib/crc32.h"
#include "run/machine.h"
#include "x86/clock.h"

#define CHECKSUM_SIZE (sizeof " *01234567\r\n" - 1)

static Line record;
static uint32_t boot_id;
static uint64_t count;

void log_start(uint32_t boot)
{
    boot_id = boot;
}

Line *log_begin(const char *type)
{
    line_clear(&record);
    line_add(&record, "#pv %06x %lu %s", boot_id, count, type);
    return &record;
}

void log_commit(void)
{
    record.length = MIN(record.length, LINE_LIMIT - CHECKSUM_SIZE);
    line_add(&record, " *%08x\r\n", crc32_of((Text){record.text, record.length}));
    count++;
    machine_log((Text){record.text, record.length});
}

uint64_t log_count(void)
{
    return count;
}

static Line message;

void log_say(const char *type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line_clear(&message);
    line_add_list(&message, format, arguments);
    va_end(arguments);
    machine_print(message.text);
    line_add_quoted(log_begin(type), "text", message.text);
    log_commit();
}

void screen_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line_clear(&message);
    line_add_list(&message, format, arguments);
    va_end(arguments);
    machine_print(message.text);
}

void screen_progress(Text what, uint64_t done, uint64_t total)
{
    static uint64_t shown;
    uint64_t now = clock_wall_us();
    if (shown && now - shown <= 2 * SECOND)
        return;
    if (shown)
        screen_say("%.*s: %lu of %lu", TEXT_ARGS(what), done, total);
    shown = now;
}
