#include "run/log.h"

#include "boot/platform.h"
#include "lib/crc32.h"
#include "x86/uart.h"

#define CHECKSUM_ROOM (sizeof " *01234567\r\n" - 1)

static Line record;
static uint32_t boot_id;
static uint64_t count;
static bool file_works;
static char unwritten[65536];
static size_t unwritten_size;

void log_start(uint32_t boot, bool to_file)
{
    boot_id = boot;
    file_works = to_file;
}

Line *log_begin(const char *type)
{
    line_clear(&record);
    line_add(&record, "#pv %06x %lu %s", boot_id, count, type);
    return &record;
}

void log_commit(void)
{
    record.length = MIN(record.length, LINE_LIMIT - CHECKSUM_ROOM);
    line_add(&record, " *%08x\r\n", crc32_of((Text){record.text, record.length}));
    count++;
    uart_write((Text){record.text, record.length});
    if (!file_works)
        return;
    __builtin_memcpy(unwritten + unwritten_size, record.text, record.length);
    unwritten_size += record.length;
    if (unwritten_size > sizeof unwritten - LINE_LIMIT)
        log_flush();
}

void log_flush(void)
{
    if (file_works && unwritten_size && !platform_write_log((Text){unwritten, unwritten_size})) {
        file_works = false;
        screen_say("The stick is full or cannot be written: its log ends here.");
    }
    unwritten_size = 0;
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
    platform_print(message.text);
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
    platform_print(message.text);
}
