/* `power off|reboot <MEMORY` prints a BIOS boot's writes for each 64 KiB of ACPI tables in MEMORY. */
#include "efi/boot/bios_power.h"
#include "tests/firmware/expect.h"

#include <string.h>
#include <sys/mman.h>

#define TABLES      ((void *)0x10000000)
#define TABLES_SIZE 65536

uint16_t board_read_word(AcpiRegister from)
{
    (void)from;
    return 0x0c02; /* not in ACPI mode, with an old sleep type and a bit that has to be kept */
}

void board_write(AcpiRegister to, size_t size, uint16_t value)
{
    printf("%s:%x=%0*x\n", to.in_memory ? "memory" : "io", to.address, 2 * (int)size, value);
}

void board_settle(void)
{
}

int main(int argc, char **argv)
{
    void *root = mmap(TABLES, TABLES_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    EXPECT(argc == 2 && root == TABLES);
    while (fread(root, TABLES_SIZE, 1, stdin)) {
        AcpiPower power = acpi_power(root);
        (strcmp(argv[1], "off") == 0 ? bios_power_off : bios_reboot)(&power);
        puts("end");
    }
}
