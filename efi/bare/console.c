#include "efi/bare/console.h"

#include "efi/bare/cores.h"
#include "efi/x86/apic.h"
#include "efi/x86/clock.h"
#include "efi/x86/instructions.h"
#include "efi/x86/uart.h"
#include "runner/cpu/tsc.h"
#include "runner/log/log.h"
#include "runner/machine.h"

/* Each flush costs the stick some writes of 64 KiB, so they come ever further apart. */
#define BUFFER_SIZE    BIT(18)
#define FIRST_INTERVAL (4 * SECOND)
#define LAST_INTERVAL  (600 * SECOND)

#define HOLD_AFTER_KEY (600 * SECOND)

static const Platform *platform;
static Line uart_name;

static struct {
    const char *name; /* NULL if there is none, or it cannot be written any more */
    char *unwritten;
    size_t size;
    uint64_t interval, due;
} file;

void console_start(const Platform *the_platform, Port uart)
{
    platform = the_platform;
    uart_start(uart, platform->acpi_root, &uart_name);
    file.unwritten = platform_allocate(BUFFER_SIZE);
    file.name = file.unwritten ? platform_open_log() : NULL;
    file.interval = FIRST_INTERVAL;
    file.due = machine_wall_us() + file.interval;
    if (uart_baud())
        screen_say("Serial port: %s, at %u baud.", uart_name.text, uart_baud());
    else
        screen_say("Serial port: %s.", uart_name.text);
    screen_say("Log file: %s.", file.name ? file.name : "none");
}

void console_finish(Ending ending, uint64_t seconds)
{
    if (file.name)
        screen_say("The log is %s on the stick. For verdicts, give it to `pmuvet report`.", file.name);
    else
        screen_say("The stick has no whole log. For verdicts, give a serial capture to `pmuvet report`.");
    uart_drain();
    if (ending == END_WAIT || !seconds)
        return;
    screen_say("%s in %lu seconds. Press a key to keep this screen for ten minutes.",
               ending == END_REBOOT ? "Rebooting" : "Powering off", seconds);
    uint64_t start = machine_wall_us(), time = seconds * SECOND;
    while (machine_wall_us() - start < time) {
        /* Keys that were pressed earlier, as in the boot menu, come at once. */
        if (platform_key_pressed() && machine_wall_us() - start > SECOND && time < HOLD_AFTER_KEY) {
            time = HOLD_AFTER_KEY;
            screen_say("Keeping the screen. The stick may be pulled out, or the machine switched off.");
        }
        tsc_delay(10 * MILLISECOND);
    }
}

void machine_print(const char *line)
{
    platform_print(line);
}

Date machine_date(void)
{
    return platform_date();
}

/* The firmware's console reads the same port from its timer, and would take the host's bytes for keys. */
void machine_listen(bool listening)
{
    static uint64_t flags;
    if (listening)
        flags = interrupts_off();
    else
        interrupts_restore(flags);
}

/* The firmware may print to the same port from a timer, and its text would land inside the record. */
void machine_send(Text text)
{
    uint64_t flags = interrupts_off();
    uart_write(text);
    interrupts_restore(flags);
}

int machine_receive(void)
{
    return uart_read();
}

static void write_record(Text record)
{
    machine_send(record);
    if (!file.name)
        return;
    __builtin_memcpy(file.unwritten + file.size, record.start, record.length);
    file.size += record.length;
    bool is_due = machine_wall_us() > file.due;
    if (is_due) {
        file.interval = MIN(2 * file.interval, LAST_INTERVAL);
        file.due = machine_wall_us() + file.interval;
    }
    if (is_due || file.size > BUFFER_SIZE - LINE_LIMIT)
        machine_flush_log();
}

/* The stick needs the firmware, and pmuvet's page tables may not map the serial port. */
void machine_log(Text record)
{
    bool is_in_trial = cpu_is_entered();
    if (is_in_trial)
        cpu_leave();
    write_record(record);
    if (is_in_trial)
        cpu_enter(boot_cpu());
}

void machine_flush_log(void)
{
    if (file.name && file.size && !platform_write_log((Text){file.unwritten, file.size})) {
        file.name = NULL;
        screen_say("The stick is full or cannot be written: its log ends here.");
    }
    file.size = 0;
}

void machine_describe(Line *line)
{
    clock_describe(line);
    line_add_quoted(line, "firmware", platform->firmware);
    line_add(line, " boot=%s apic=%s uart=%s", platform->name, apic_is_x2apic() ? "x2apic" : "xapic",
             uart_name.text);
    if (uart_baud())
        line_add(line, " baud=%u", uart_baud());
}

/* What generated programs must know, beyond the counters. */
static void add_features(const Pmu *pmu, Line *line)
{
    const Identity *id = &pmu->identity;
    const struct {
        const char *name;
        bool is_there;
    } features[] = {{"pdcm", id->capabilities_msr},
                    {"full-width", pmu->full_width},
                    {"core-extension", id->core_counters},
                    {"svm", id->svm}};
    const char *comma = "";
    if (id->fixed_width)
        line_add(line, " fixed_width=%u", id->fixed_width);
    line_add(line, " features=");
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        if (features[i].is_there) {
            line_add(line, "%s%s", comma, features[i].name);
            comma = ",";
        }
}

void machine_describe_core(const Core *core, Line *line)
{
    add_features(&core->pmu, line);
    if (core->pmu.pebs_counters)
        line_add(line, " pebs=%u", core->pmu.pebs_format);
    if (!core->traits.smt && !core->traits.no_smt)
        line_add(line, " silent=1");
}
