#include "x86/acpi.h"

enum { RSDP_REVISION = 15, RSDP_RSDT = 16, RSDP_XSDT = 24 };
enum { TABLE_LENGTH = 4, TABLE_HEADER = 36 };
enum { MADT_ENTRIES = 44, MADT_LOCAL_APIC = 0, MADT_LOCAL_X2APIC = 9, MADT_ENABLED = 1 };
enum { FADT_TIMER_PORT = 76 };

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

unsigned acpi_processors(const void *root, uint32_t *apic_ids, unsigned room)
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
        if (enabled && !broadcast && count < room && !has(apic_ids, count, id))
            apic_ids[count++] = id;
    }
    return count;
}

uint16_t acpi_timer_port(const void *root)
{
    return (uint16_t)acpi_field(acpi_find(root, "FACP"), FADT_TIMER_PORT, 4);
}
