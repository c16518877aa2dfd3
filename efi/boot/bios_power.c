/* The writes are in the order of Linux's drivers/acpi/acpica/hwsleep.c and hwesleep.c. */
#include "efi/boot/bios_power.h"

enum { PM1_ACPI_MODE = 0x0001, PM1_SLEEP_SHIFT = 10, PM1_SLEEP_FIELD = 0x1c00, PM1_SLEEP_NOW = 0x2000 };
enum { REDUCED_SLEEP_SHIFT = 2, REDUCED_SLEEP_NOW = 0x20, REDUCED_HAS_WOKEN = 0x80 };
enum { RESET_CONTROL = 0xcf9, RESET_HARD = 0x06, KEYBOARD_COMMAND = 0x64, KEYBOARD_RESET = 0xfe };

static void write_sleep_control(const AcpiPower *power)
{
    if (power->sleep_status.address)
        board_write(power->sleep_status, 1, REDUCED_HAS_WOKEN);
    board_write(power->sleep_control, 1, power->off[0] << REDUCED_SLEEP_SHIFT | REDUCED_SLEEP_NOW);
    board_settle();
}

static void write_pm1_control(const AcpiPower *power)
{
    if (!(board_read_word(power->control[0]) & PM1_ACPI_MODE) && power->command) {
        board_write((AcpiRegister){.address = power->command}, 1, power->acpi_enable);
        board_settle();
    }
    /* Some chipsets must have the sleep type before the write that acts on it. */
    for (unsigned now = 0; now <= PM1_SLEEP_NOW; now += PM1_SLEEP_NOW) {
        for (int i = 0; i < 2 && power->control[i].address; i++) {
            unsigned rest = board_read_word(power->control[i]) & ~(PM1_SLEEP_FIELD | PM1_SLEEP_NOW);
            board_write(power->control[i], 2, rest | power->off[i] << PM1_SLEEP_SHIFT | now);
        }
    }
}

/* Some hardware-reduced boards name both kinds of register. */
void bios_power_off(const AcpiPower *power)
{
    if (power->can_sleep && power->sleep_control.address)
        write_sleep_control(power);
    if (power->can_sleep && power->control[0].address)
        write_pm1_control(power);
}

void bios_reboot(const AcpiPower *power)
{
    const struct {
        AcpiRegister to;
        uint8_t value;
    } ways[] = {{power->reset, power->reset_value},
                {{.address = KEYBOARD_COMMAND}, KEYBOARD_RESET},
                {{.address = RESET_CONTROL}, RESET_HARD}};
    for (size_t i = !power->reset.address; i < LENGTH(ways); i++) {
        board_write(ways[i].to, 1, ways[i].value);
        board_settle();
    }
}
