#include "efi/x86/acpi.h"
#include "tests/firmware/expect.h"

#include <string.h>
#include <sys/mman.h>

static void put(uint8_t *at, uint64_t value, size_t size)
{
    memcpy(at, &value, size);
}

static void table(uint8_t *at, const char *signature, size_t length)
{
    put(at, load_bytes(signature, 4), 4);
    put(at + 4, length, 4);
}

static void test_serial_ports(const uint8_t *rsdp, uint8_t *slot, uint8_t *at)
{
    EXPECT(acpi_serial_port(rsdp).kind == PORT_NONE);
    put(slot, (uintptr_t)at, 8);
    table(at, "SPCR", 80);
    at[40] = 1;
    put(at + 44, 0x2f8, 8);
    at[58] = 6;
    Port port = acpi_serial_port(rsdp);
    EXPECT(port.kind == PORT_IO && port.address == 0x2f8 && port.baud == 57600);
    at[36] = 3; /* a PL011 */
    EXPECT(acpi_serial_port(rsdp).kind == PORT_NONE);

    memset(at, 0, 128);
    table(at, "DBG2", 128);
    put(at + 36, 44, 4);
    put(at + 40, 1, 4);
    put(at + 44 + 12, 0x00128000, 4);
    put(at + 44 + 18, 22, 2);
    at[66 + 3] = 3;
    put(at + 66 + 4, 0x40fe032000, 8);
    port = acpi_serial_port(rsdp);
    EXPECT(port.kind == PORT_MEMORY && port.address == 0x40fe032000 && port.stride == 4);
}

int main(void)
{
    /* The RSDT has room only for addresses below 4 GiB. */
    uint8_t *rsdp =
        mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    EXPECT(rsdp != MAP_FAILED);
    uint8_t *rsdt = rsdp + 64, *xsdt = rsdp + 128, *madt = rsdp + 257;
    /* clang-format off */
    static const uint8_t entries[] = {
        0, 8, 0, 0, 1, 0, 0, 0,                               /* ID 0 */
        0, 8, 1, 1, 0, 0, 0, 0,                               /* ID 1, disabled */
        1, 12, 0, 0, 0, 0, 0xc0, 0xfe, 0, 0, 0, 0,            /* an I/O APIC */
        0, 8, 2, 0xff, 1, 0, 0, 0,                            /* a placeholder */
        9, 16, 0, 0, 0x01, 0x01, 0, 0, 1, 0, 0, 0, 3, 0, 0, 0, /* ID 257 */
        9, 16, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0,      /* ID 0 again */
        0, 0,                                                 /* a length that would never advance */
    };
    /* clang-format on */
    table(madt, "APIC", 44 + sizeof entries);
    memcpy(madt + 44, entries, sizeof entries);
    table(rsdt, "RSDT", 40);
    put(rsdt + 36, (uintptr_t)madt, 4);
    put(rsdp + 16, (uintptr_t)rsdt, 4);

    uint32_t ids[4];
    EXPECT(acpi_processors(rsdp, ids, 4) == 2 && ids[0] == 0 && ids[1] == 257);
    EXPECT(acpi_processors(rsdp, ids, 1) == 1);
    EXPECT(acpi_processors(NULL, ids, 4) == 0 && !acpi_timer_port(rsdp));

    rsdp[15] = 2;
    table(xsdt, "XSDT", 52);
    put(xsdt + 44, (uintptr_t)madt, 8);
    put(rsdp + 24, (uintptr_t)xsdt, 8);
    put(rsdp + 16, 0, 4);
    EXPECT(acpi_processors(rsdp, ids, 4) == 2);
    test_serial_ports(rsdp, xsdt + 36, rsdp + 1024);
}
