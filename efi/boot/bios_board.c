/* The platform on a BIOS machine: the PC's own screen, keyboard, clocks, reset and power switch. */
#include "efi/boot/bios.h"
#include "efi/boot/bios_power.h"
#include "efi/x86/instructions.h"
#include "runner/cpu/tsc.h"

enum { COLUMNS = 80, ROWS = 25, GREY_ON_BLACK = 0x0700 };
enum { PIT_CHANNEL_2 = 0x42, PIT_COMMAND = 0x43, PIT_2_ONE_SHOT = 0xb0, PIT_HZ = 1193182 };
enum { PIC_MASK = 0x21 };
enum { PORT_B = 0x61, PORT_B_GATE = 0x01, PORT_B_SETTINGS = 0x0c, PORT_B_OUTPUT = 0x20 };
enum { KEYBOARD_DATA = 0x60, KEYBOARD_STATUS = 0x64, KEYBOARD_HAS_DATA = 0x01, KEY_RELEASED = 0x80 };
/* The real-time clock's registers, as in Linux's include/linux/mc146818rtc.h. */
enum { RTC_INDEX = 0x70, RTC_DATA = 0x71 };
enum {
    RTC_SECOND = 0,
    RTC_MINUTE = 2,
    RTC_HOUR = 4,
    RTC_DAY = 7,
    RTC_MONTH = 8,
    RTC_YEAR = 9,
    RTC_A = 10,
    RTC_B = 11
};
enum { RTC_A_UPDATING = 0x80, RTC_B_BINARY = 0x04, RTC_READS = 10000, RTC_CENTURY = 2000 };

#define SCREEN      ((volatile uint16_t *)0xb8000)
#define LONGEST_US  50000U
#define SETTLING_US 100000

static const void *acpi;
static unsigned row;

void bios_board_start(const void *acpi_root)
{
    acpi = acpi_root;
    /* The BIOS leaves its timer on the vectors of exceptions. */
    outb(PIC_MASK, UINT8_MAX);
    for (unsigned i = 0; i < ROWS * COLUMNS; i++)
        SCREEN[i] = GREY_ON_BLACK | ' ';
}

void platform_print(const char *line)
{
    do {
        if (row == ROWS) {
            row--;
            for (unsigned i = 0; i < row * COLUMNS; i++)
                SCREEN[i] = SCREEN[i + COLUMNS];
        }
        for (unsigned i = 0; i < COLUMNS; i++)
            SCREEN[row * COLUMNS + i] = GREY_ON_BLACK | (*line ? (uint8_t)*line++ : ' ');
        row++;
    } while (*line);
}

void platform_delay_us(unsigned microseconds)
{
    for (unsigned part; (part = MIN(microseconds, LONGEST_US)); microseconds -= part) {
        uint64_t ticks = (uint64_t)part * PIT_HZ / 1000000;
        outb(PORT_B, (inb(PORT_B) & PORT_B_SETTINGS) | PORT_B_GATE);
        outb(PIT_COMMAND, PIT_2_ONE_SHOT);
        outb(PIT_CHANNEL_2, ticks);
        outb(PIT_CHANNEL_2, ticks >> 8);
        /* Some boards stop the timer's clock. A port takes about a microsecond to read, and never 20 ns. */
        for (uint64_t reads = 0; reads < 50ULL * part && !(inb(PORT_B) & PORT_B_OUTPUT); reads++)
            ;
    }
}

static uint8_t rtc_read(uint8_t index)
{
    outb(RTC_INDEX, index);
    return inb(RTC_DATA);
}

static unsigned rtc_number(uint8_t index)
{
    uint8_t value = rtc_read(index);
    return rtc_read(RTC_B) & RTC_B_BINARY ? value : value / 16 * 10 + value % 16;
}

Date platform_date(void)
{
    for (int i = 0; i < RTC_READS; i++)
        if (!(rtc_read(RTC_A) & RTC_A_UPDATING))
            return (Date){RTC_CENTURY + rtc_number(RTC_YEAR),
                          rtc_number(RTC_MONTH),
                          rtc_number(RTC_DAY),
                          rtc_number(RTC_HOUR),
                          rtc_number(RTC_MINUTE),
                          rtc_number(RTC_SECOND)};
    return (Date){0};
}

/* Without a controller both ports read as all ones, which is no key. */
bool platform_key_pressed(void)
{
    return inb(KEYBOARD_STATUS) & KEYBOARD_HAS_DATA && !(inb(KEYBOARD_DATA) & KEY_RELEASED);
}

uint16_t board_read_word(AcpiRegister from)
{
    return from.in_memory ? *(volatile uint16_t *)(uintptr_t)from.address : inw(from.address);
}

void board_write(AcpiRegister to, size_t size, uint16_t value)
{
    if (to.in_memory && size == 1)
        *(volatile uint8_t *)(uintptr_t)to.address = value;
    else if (to.in_memory)
        *(volatile uint16_t *)(uintptr_t)to.address = value;
    else if (size == 1)
        outb(to.address, value);
    else
        outw(to.address, value);
}

void board_settle(void)
{
    tsc_delay(SETTLING_US);
}

void platform_end(Ending ending)
{
    AcpiPower power = acpi_power(acpi);
    if (ending == END_POWEROFF)
        bios_power_off(&power);
    if (ending == END_REBOOT)
        bios_reboot(&power);
    for (;;)
        __asm__ volatile("hlt");
}
