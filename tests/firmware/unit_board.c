#include "efi/x86/clock.h"
#include "efi/x86/pci_uarts.h"
#include "efi/x86/smbios.h"
#include "runner/cpu/tsc.h"
#include "tests/firmware/expect.h"

#include <string.h>

static uint64_t readings[CLOCK_SOURCES];

static uint64_t reading(ClockSource source)
{
    return readings[source];
}

static ClockChoice choose(uint64_t cpuid, uint64_t acpi, uint64_t delay, uint64_t rtc)
{
    memcpy(readings, (uint64_t[]){cpuid, acpi, delay, rtc}, sizeof readings);
    return clock_choose(reading);
}

static void test_clock(void)
{
    ClockChoice choice = choose(2400000, 2400100, 208, 0);
    EXPECT(choice.source == CLOCK_CPUID && choice.check == CLOCK_ACPI && tsc_khz() == 2400000);
    choice = choose(0, 2400100, 208, 2399000);
    EXPECT(choice.source == CLOCK_ACPI && choice.check == CLOCK_RTC && choice.is_wrong[CLOCK_DELAY]);
    choice = choose(3000000, 2400100, 2400000, 0);
    EXPECT(choice.source == CLOCK_ACPI && choice.is_wrong[CLOCK_CPUID] && tsc_khz() == 2400100);
    choice = choose(0, 0, 1002305, 2596148);
    EXPECT(choice.source == CLOCK_RTC && choice.check == CLOCK_SOURCES);
}

static void test_serial_cards(void)
{
    EXPECT(pci_uart_offset(0xc1581415, true) == 0x1000);
    EXPECT(pci_uart_offset(0x32531c00, false) == 0xc0);
    EXPECT(pci_uart_offset(0x32531c00, true) == 0);
    EXPECT(pci_uart_offset(0x00021b36, false) == 0);
}

static Board board_of(const char *table, uint32_t size)
{
    uint8_t entry[32] = "_SM3_";
    Board board = {0};
    memcpy(entry + 12, &size, sizeof size);
    memcpy(entry + 16, (const void *)&table, sizeof table);
    smbios_read(entry, &board);
    return board;
}

static void test_smbios(void)
{
    /* A board whose maker is string 2 and whose product is string 1; string 3 is its serial number. */
    static const char table[] = "\2\10\0\0\2\1\0\3"
                                " X99-A \0Acme\0PRIVATE\0";
    Board board = board_of(table, sizeof table);
    EXPECT(!strcmp(board.names[BOARD_NAME], "X99-A") && !strcmp(board.names[BOARD_VENDOR], "Acme"));
    EXPECT(!board.names[SYSTEM_NAME][0]);
    for (uint32_t size = 0; size < sizeof table; size++)
        EXPECT(!board_of(table, size).names[BOARD_NAME][0]);
}

int main(void)
{
    test_clock();
    test_serial_cards();
    test_smbios();
    return 0;
}
