/* Powering off and resetting, where there is no firmware to ask. Each returns if it has failed. */
#pragma once

#include "efi/x86/acpi.h"

void bios_power_off(const AcpiPower *power);
void bios_reboot(const AcpiPower *power);

/* What they need of the board. `size` is 1 or 2 bytes. */
uint16_t board_read_word(AcpiRegister from);
void board_write(AcpiRegister to, size_t size, uint16_t value);
/* Gives a write the time to take effect. */
void board_settle(void);
