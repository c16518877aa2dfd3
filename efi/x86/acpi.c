#include "efi/x86/acpi.h"

enum { RSDP_REVISION = 15, RSDP_RSDT = 16, RSDP_XSDT = 24 };
enum { TABLE_LENGTH = 4, TABLE_HEADER = 36 };
enum { MADT_ENTRIES = 44, MADT_LOCAL_APIC = 0, MADT_LOCAL_X2APIC = 9, MADT_ENABLED = 1 };
enum { FADT_DSDT = 40, FADT_COMMAND = 48, FADT_ENABLE = 52, FADT_CONTROL = 64, FADT_TIMER_PORT = 76 };
enum { FADT_FLAGS = 112, FADT_RESET = 116, FADT_RESET_VALUE = 128, FADT_X_DSDT = 140, FADT_X_CONTROL = 172 };
enum { FADT_TIMER = 208, FADT_SLEEP_CONTROL = 244, FADT_SLEEP_STATUS = 256, FADT_HARDWARE_REDUCED = 1 << 20 };
enum {
    ADDRESS_SPACE = 0,
    ADDRESS_WIDTH = 1,
    ADDRESS_ACCESS = 3,
    ADDRESS = 4,
    ADDRESS_SIZE = 12,
    SPACE_MEMORY = 0,
    SPACE_IO = 1
};
enum { SPCR_TYPE = 36, SPCR_ADDRESS = 40, SPCR_BAUD = 58 };
enum { DBG2_FIRST = 36, DBG2_COUNT = 40, DEVICE_LENGTH = 1, DEVICE_TYPE = 12, DEVICE_SUBTYPE = 14 };
enum { DEVICE_ADDRESS = 18, DEVICE_SERIAL = 0x8000, UART_16550 = 0, UART_16450 = 1, UART_DESCRIBED = 0x12 };
enum {
    AML_ZERO = 0,
    AML_ONE = 1,
    AML_BYTE = 0x0a,
    AML_WORD = 0x0b,
    AML_DWORD = 0x0c,
    AML_PACKAGE = 0x12,
    AML_ONES = 0xff
};

static AcpiTable table_at(uint64_t address)
{
    const uint8_t *bytes = (const uint8_t *)address;
    return (AcpiTable){bytes, bytes ? load_bytes(bytes + TABLE_LENGTH, 4) : 0};
}

uint64_t acpi_field(AcpiTable table, size_t offset, size_t size)
{
    return table.bytes && offset + size <= table.length ? load_bytes(table.bytes + offset, size) : 0;
}

/* Passes over the first `skipped` that have the signature. */
static AcpiTable find_table(const void *root, const char *signature, unsigned skipped)
{
    const uint8_t *rsdp = root;
    if (!rsdp)
        return (AcpiTable){0};
    uint64_t xsdt = rsdp[RSDP_REVISION] >= 2 ? load_bytes(rsdp + RSDP_XSDT, 8) : 0;
    size_t pointer_size = xsdt ? 8 : 4;
    AcpiTable list = table_at(xsdt ? xsdt : load_bytes(rsdp + RSDP_RSDT, 4));
    for (size_t offset = TABLE_HEADER; offset < list.length; offset += pointer_size) {
        AcpiTable table = table_at(acpi_field(list, offset, pointer_size));
        if (table.bytes && __builtin_memcmp(table.bytes, signature, 4) == 0 && !skipped--)
            return table;
    }
    return (AcpiTable){0};
}

AcpiTable acpi_find(const void *root, const char *signature)
{
    return find_table(root, signature, 0);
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

/* A generic address. Memory beyond the first 4 GiB is not mapped after a BIOS boot. */
static AcpiRegister register_at(AcpiTable table, size_t at)
{
    uint64_t space = acpi_field(table, at + ADDRESS_SPACE, 1), address = acpi_field(table, at + ADDRESS, 8);
    bool reachable =
        space == SPACE_IO ? address <= UINT16_MAX : space == SPACE_MEMORY && address <= UINT32_MAX;
    return reachable ? (AcpiRegister){address, space == SPACE_MEMORY} : (AcpiRegister){0};
}

/* ACPI 2.0's field overrides the older one, and boards leave either empty. */
static AcpiRegister pm1_control(AcpiTable fadt, size_t index)
{
    AcpiRegister extended = register_at(fadt, FADT_X_CONTROL + index * ADDRESS_SIZE);
    return extended.address ? extended : (AcpiRegister){acpi_field(fadt, FADT_CONTROL + index * 4, 4), false};
}

/* Reads one of AML's integer constants, and steps past it. */
static bool take_integer(AcpiTable table, size_t *at, uint64_t *value)
{
    uint64_t opcode = acpi_field(table, (*at)++, 1);
    size_t size = opcode == AML_BYTE ? 1 : opcode == AML_WORD ? 2 : opcode == AML_DWORD ? 4 : 0;
    *value = size ? acpi_field(table, *at, size) : opcode;
    *at += size;
    return *at <= table.length && (size || opcode == AML_ZERO || opcode == AML_ONE || opcode == AML_ONES);
}

/* _S5_ is a package of constants on nearly every board, so no interpreter is needed. */
static bool find_soft_off(AcpiTable table, uint8_t *types)
{
    for (size_t at = TABLE_HEADER; at + 5 < table.length; at++) {
        if (__builtin_memcmp(table.bytes + at, "_S5_", 4) != 0 || table.bytes[at + 4] != AML_PACKAGE)
            continue;
        /* Past the package's length, whose first byte says how many more it has. */
        size_t item = at + 6 + field(table.bytes[at + 5], 7, 6);
        uint64_t count = acpi_field(table, item++, 1), first, second;
        if (!count || !take_integer(table, &item, &first))
            continue;
        second = first >> 8; /* a lone number holds both */
        if (count > 1 && !take_integer(table, &item, &second))
            continue;
        types[0] = field(first, 2, 0);
        types[1] = field(second, 2, 0);
        return true;
    }
    return false;
}

AcpiPower acpi_power(const void *root)
{
    AcpiTable fadt = acpi_find(root, "FACP");
    AcpiPower power = {
        .control = {pm1_control(fadt, 0), pm1_control(fadt, 1)},
        .command = acpi_field(fadt, FADT_COMMAND, 4),
        .acpi_enable = acpi_field(fadt, FADT_ENABLE, 1),
        .reset = register_at(fadt, FADT_RESET),
        .reset_value = acpi_field(fadt, FADT_RESET_VALUE, 1),
    };
    if (acpi_field(fadt, FADT_FLAGS, 4) & FADT_HARDWARE_REDUCED) {
        power.sleep_control = register_at(fadt, FADT_SLEEP_CONTROL);
        power.sleep_status = register_at(fadt, FADT_SLEEP_STATUS);
    }
    uint64_t extended = acpi_field(fadt, FADT_X_DSDT, 8);
    AcpiTable dsdt = table_at(extended && extended <= UINT32_MAX ? extended : acpi_field(fadt, FADT_DSDT, 4));
    power.can_sleep = find_soft_off(dsdt, power.off);
    AcpiTable ssdt;
    for (unsigned i = 0; !power.can_sleep && (ssdt = find_table(root, "SSDT", i)).bytes; i++)
        power.can_sleep = find_soft_off(ssdt, power.off);
    return power;
}
