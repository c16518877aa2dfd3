/* Shared by the two halves of the BIOS platform. */
#pragma once

#include "efi/platform.h"

/* Called from asm/multiboot.asm. */
_Noreturn void bios_main(const uint8_t *information);

void bios_board_start(const void *acpi_root);
