#include "runner/log/log.h"

#include "runner/cpu/tsc.h"
#include "runner/lib/crc32.h"
#include "runner/machine.h"

#define CHECKSUM_SIZE (sizeof " *01234567\r\n" - 1)

#define LONGEST_SILENCE (5 * SECOND)
/* A step that may take this long is announced. The host waits four times as long by default. */
#define LONG_STEP (30 * SECOND)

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

/* Either clock may fall behind: the TSC while the processor idles, the wall clock during a long window. */
void log_alive(uint64_t microseconds)
{
    static struct {
        uint64_t count, tsc, wall, announced;
    } silence;
    static uint64_t last_look;
    uint64_t tsc = rdtsc();
    bool is_long = microseconds >= LONG_STEP;
    /* Reading the wall clock is slow. */
    if (!count || (!is_long && tsc - last_look < tsc_ticks(MILLISECOND)))
        return;
    last_look = tsc;
    uint64_t wall = machine_wall_us();
    if (count != silence.count)
        silence = (typeof(silence)){count, tsc, wall, 0};
    bool is_due = wall - silence.wall >= LONGEST_SILENCE ||
                  (tsc_khz() && tsc - silence.tsc >= tsc_ticks(LONGEST_SILENCE));
    if (!is_due && !(is_long && microseconds > silence.announced))
        return;
    Line *line = log_begin("alive");
    if (is_long)
        line_add(line, " wait=%lu", (uint64_t)(microseconds / SECOND));
    log_commit();
    silence = (typeof(silence)){count, tsc, wall, microseconds};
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
    uint64_t now = machine_wall_us();
    if (shown && now - shown <= 2 * SECOND)
        return;
    if (shown)
        screen_say("%.*s: %lu of %lu", TEXT_ARGS(what), done, total);
    shown = now;
}
