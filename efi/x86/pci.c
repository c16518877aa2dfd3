#include "efi/x86/pci.h"

#include "efi/x86/instructions.h"
#include "efi/x86/pci_uarts.h"

enum { CONFIG_ADDRESS = 0xcf8, CONFIG_DATA = 0xcfc };
enum { IDENTITY = 0x00, COMMAND = 0x04, CLASS = 0x08, BAR_0 = 0x10, BAR_1 = 0x14 };
enum { DECODE_IO = 1, DECODE_MEMORY = 2, BAR_IO = 1, BAR_64_BITS = 4 };
enum { CLASS_SERIAL = 0x0700, LAST_16550_INTERFACE = 6, FUNCTIONS_OF_DEVICE = 8 };

#define CONFIG_ENABLE BIT(31)

static uint32_t config(unsigned function, unsigned offset)
{
    outl(CONFIG_ADDRESS, CONFIG_ENABLE | function << 8 | offset);
    return inl(CONFIG_DATA);
}

static bool is_present(unsigned function)
{
    return config(function, IDENTITY) != UINT32_MAX;
}

unsigned pci_find_uart(unsigned first)
{
    for (unsigned function = first; function < PCI_FUNCTIONS; function++) {
        uint32_t class = config(function, CLASS);
        if (field(class, 31, 16) == CLASS_SERIAL && field(class, 15, 8) <= LAST_16550_INTERFACE)
            return function;
        if (function % FUNCTIONS_OF_DEVICE == 0 && !is_present(function))
            function += FUNCTIONS_OF_DEVICE - 1;
    }
    return PCI_FUNCTIONS;
}

Port pci_open_uart(unsigned function)
{
    uint64_t bar = config(function, BAR_0);
    Port port = {PORT_IO, bar & ~3ULL, 1, 0};
    if (!(bar & BAR_IO))
        port =
            (Port){PORT_MEMORY,
                   (bar & ~15ULL) | (bar & BAR_64_BITS ? (uint64_t)config(function, BAR_1) << 32 : 0), 1, 0};
    if (!is_present(function) || !port.address)
        return (Port){.kind = PORT_NONE};
    uint64_t offset = pci_uart_offset(config(function, IDENTITY), port.kind == PORT_MEMORY);
    port.address += offset;
    /* Such a card's clock is known, and no firmware has set its speed. */
    port.baud = offset ? FASTEST_BAUD : 0;
    uint16_t command = config(function, COMMAND);
    outw(CONFIG_DATA, command | (bar & BAR_IO ? DECODE_IO : DECODE_MEMORY));
    return port;
}
