/* The offsets are those of Linux's drivers/tty/serial/8250/8250_pci.c. */
#include "efi/x86/pci_uarts.h"

enum { VENDOR_OXFORD = 0x1415, VENDOR_WCH = 0x1c00 };

static const struct {
    uint16_t vendor, first_device, last_device;
    bool in_memory;
    uint16_t offset;
} cards[] = {
    /*
     * OXPCIe952, 954 and 958 in native mode. Until its enhanced mode is turned on, the prescaler makes the
     * usual divisors right (Linux's Documentation/misc-devices/oxsemi-tornado.rst).
     */
    {VENDOR_OXFORD, 0xc000, 0xcfff, true, 0x1000},
    {VENDOR_WCH, 0x3250, 0x3250, false, 0xc0}, /* CH382 with a parallel port */
    {VENDOR_WCH, 0x3253, 0x3253, false, 0xc0}, /* CH382 */
    {VENDOR_WCH, 0x3470, 0x3470, false, 0xc0}, /* CH384 with four ports */
};

uint64_t pci_uart_offset(uint32_t identity, bool in_memory)
{
    uint32_t vendor = field(identity, 15, 0), device = field(identity, 31, 16);
    for (size_t i = 0; i < LENGTH(cards); i++)
        if (vendor == cards[i].vendor && device >= cards[i].first_device && device <= cards[i].last_device &&
            in_memory == cards[i].in_memory)
            return cards[i].offset;
    return 0;
}
