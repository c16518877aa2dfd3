#include "x86/acpi.h"

enum { RSDP_REVISION = 15, RSDP_RSDT = 16, RSDP_XSDT = 24 };
enum { TABLE_LENGTH = 4, TABLE_HEADER = 36 };
enum { MADT_ENTRIES = 44, MADT_LOCAL_APIC = 0, MADT_LOCAL_X2APIC = 9, MADT_ENABLED = 1 };
enum { FADT_DSDT = 40, FADT_COMMAND = 48, FADT_ENABLE = 52, FADT_CONTROL = 64, FADT_TIMER_PORT = 76 };
enum { FADT_RESET = 116, FADT_RESET_VALUE = 128, FADT_TIMER = 208 };
enum {
    ADDRESS_SPACE = 0,
    ADDRESS_WIDTH = 1,
    ADDRESS_ACCESS = 3,
    ADDRESS = 4,
    SPACE_MEMORY = 0,
    SPACE_IO = 1
};
enum { SPCR_TYPE = 36, SPCR_ADDRESS = 40, SPCR_BAUD = 58 };
enum { DBG2_FIRST = 36, DBG2_COUNT = 40, DEVICE_LENGTH = 1, DEVICE_TYPE = 12, DEVICE_SUBTYPE = 14 };
enum { DEVICE_ADDRESS = 18, DEVICE_SERIAL = 0x8000, UART_16550 = 0, UART_16450 = 1, UART_DESCRIBED = 0x12 };
enum { AML_BYTE = 0x0a, AML_PACKAGE = 0x12 };

static AcpiTable table_at(uint64_t address)
{
    const uint8_t *bytes = (const uint8_t *)address;
    return (AcpiTable){bytes, bytes ? load_bytes(bytes + TABLE_LENGTH, 4) : 0};
}

uint64_t acpi_field(AcpiTable table, size_t offset, size_t size)
{
    return table.bytes && offset + size <= table.length ? load_bytes(table.bytes + offset, size) : 0;
}

AcpiTable acpi_find(const void *root, const char *signature)
{
    const uint8_t *rsdp = root;
    if (!rsdp)
        return (AcpiTable){0};
    uint64_t xsdt = rsdp[RSDP_REVISION] >= 2 ? load_bytes(rsdp + RSDP_XSDT, 8) : 0;
    size_t pointer_size = xsdt ? 8 : 4;
    AcpiTable list = table_at(xsdt ? xsdt : load_bytes(rsdp + RSDP_RSDT, 4));
    for (size_t offset = TABLE_HEADER; offset < list.length; offset += pointer_size) {
        AcpiTable table = table_at(acpi_field(list, offset, pointer_size));
        if (table.bytes && __builtin_memcmp(table.bytes, signature, 4) == 0)
            return table;
    }
    return (AcpiTable){0};
}

static bool has(const uint32_t *ids, unsigned count, uint32_t id)
{
    while (count--)
        if (ids[count] == id)
            return true;
    return false;
}

unsigned acpi_processors(const void *root, uint32_t *apic_ids, unsigned capacity)
{
    AcpiTable madt = acpi_find(root, "APIC");
    unsigned count = 0;
    for (size_t at = MADT_ENTRIES, size; (size = acpi_field(madt, at + 1, 1)) >= 2; at += size) {
        uint64_t type = acpi_field(madt, at, 1);
        bool wide = type == MADT_LOCAL_X2APIC;
        if (!wide && type != MADT_LOCAL_APIC)
            continue;
        uint32_t id = wide ? acpi_field(madt, at + 4, 4) : acpi_field(madt, at + 3, 1);
        bool enabled = acpi_field(madt, at + (wide ? 8 : 4), 4) & MADT_ENABLED;
        bool broadcast = id == (wide ? UINT32_MAX : UINT8_MAX);
        /* Some firmware lists a processor under both types. */
        if (enabled && !broadcast && count < capacity && !has(apic_ids, count, id))
            apic_ids[count++] = id;
    }
    return count;
}

uint16_t acpi_timer_port(const void *root)
{
    AcpiTable fadt = acpi_find(root, "FACP");
    uint64_t port = acpi_field(fadt, FADT_TIMER + ADDRESS_SPACE, 1) == SPACE_IO
                        ? acpi_field(fadt, FADT_TIMER + ADDRESS, 8)
                        : 0;
    return (uint16_t)(port ? port : acpi_field(fadt, FADT_TIMER_PORT, 4));
}

static Port port_at(AcpiTable table, uint64_t type, size_t at)
{
    uint64_t space = acpi_field(table, at + ADDRESS_SPACE, 1), address = acpi_field(table, at + ADDRESS, 8);
    if (!address || space > SPACE_IO || (type != UART_16550 && type != UART_16450 && type != UART_DESCRIBED))
        return (Port){.kind = PORT_NONE};
    if (space == SPACE_IO)
        return (Port){PORT_IO, address, 1, 0};
    /* The access size is 1 for bytes, 2 for words and 3 for double words. */
    uint64_t access = acpi_field(table, at + ADDRESS_ACCESS, 1);
    bool wide = access >= 3 || acpi_field(table, at + ADDRESS_WIDTH, 1) == 32;
    return (Port){PORT_MEMORY, address, wide ? 4 : MAX(access, 1U), 0};
}

Port acpi_serial_port(const void *root)
{
    static const unsigned bauds[] = {[3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200};
    AcpiTable spcr = acpi_find(root, "SPCR"), dbg2 = acpi_find(root, "DBG2");
    Port port = port_at(spcr, acpi_field(spcr, SPCR_TYPE, 1), SPCR_ADDRESS);
    uint64_t speed = acpi_field(spcr, SPCR_BAUD, 1), at = acpi_field(dbg2, DBG2_FIRST, 4);
    port.baud = speed < LENGTH(bauds) ? bauds[speed] : 0;
    for (uint64_t left = (uint8_t)acpi_field(dbg2, DBG2_COUNT, 4); port.kind == PORT_NONE && left; left--) {
        if (acpi_field(dbg2, at + DEVICE_TYPE, 2) == DEVICE_SERIAL)
            port = port_at(dbg2, acpi_field(dbg2, at + DEVICE_SUBTYPE, 2),
                           at + acpi_field(dbg2, at + DEVICE_ADDRESS, 2));
        at += acpi_field(dbg2, at + DEVICE_LENGTH, 2);
    }
    return port;
}

/* The DSDT's _S5_ is a package of small constants on nearly every board, so no interpreter is needed. */
static void find_soft_off(AcpiTable dsdt, AcpiPower *power)
{
    for (size_t at = TABLE_HEADER; at + 5 < dsdt.length && !power->can_sleep; at++) {
        if (__builtin_memcmp(dsdt.bytes + at, "_S5_", 4) != 0 || dsdt.bytes[at + 4] != AML_PACKAGE)
            continue;
        /* Past the package's length, whose first byte says how many more it has, and its count. */
        size_t item = at + 7 + field(dsdt.bytes[at + 5], 7, 6);
        for (int i = 0; i < 2; i++) {
            item += acpi_field(dsdt, item, 1) == AML_BYTE;
            power->off[i] = field(acpi_field(dsdt, item++, 1), 2, 0);
        }
        power->can_sleep = power->control[0];
    }
}

AcpiPower acpi_power(const void *root)
{
    AcpiTable fadt = acpi_find(root, "FACP");
    AcpiPower power = {
        .control = {acpi_field(fadt, FADT_CONTROL, 4), acpi_field(fadt, FADT_CONTROL + 4, 4)},
        .command = acpi_field(fadt, FADT_COMMAND, 4),
        .acpi_enable = acpi_field(fadt, FADT_ENABLE, 1),
        .reset = acpi_field(fadt, FADT_RESET, 1) == SPACE_IO ? acpi_field(fadt, FADT_RESET + ADDRESS, 8) : 0,
        .reset_value = acpi_field(fadt, FADT_RESET_VALUE, 1),
    };
    find_soft_off(table_at(acpi_field(fadt, FADT_DSDT, 4)), &power);
    return power;
}
