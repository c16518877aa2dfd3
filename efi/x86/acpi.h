/* What pmuvet reads in the ACPI tables. Needs no hardware. */
#pragma once

#include "runner/plan/options.h"

typedef struct {
    const uint8_t *bytes; /* NULL if there is no such table */
    size_t length;
} AcpiTable;

/* Through the XSDT, or the RSDT where there is none. `root` is the RSDP, or NULL. */
AcpiTable acpi_find(const void *root, const char *signature);

/* The little-endian field at `offset`, or 0 if the table is too short to have it. */
uint64_t acpi_field(AcpiTable table, size_t offset, size_t size);

/* The APIC IDs of the enabled processors, each once. Returns how many were stored. */
unsigned acpi_processors(const void *root, uint32_t *apic_ids, unsigned capacity);

/* The I/O port of the power-management timer, or 0. */
uint16_t acpi_timer_port(const void *root);

/* The 16550 that SPCR names, or else DBG2; PORT_NONE if neither does. */
Port acpi_serial_port(const void *root);

typedef struct {
    uint32_t address; /* 0 if there is no such register */
    bool in_memory;   /* or else it is an I/O port */
} AcpiRegister;

/* The registers that power off and reset, and what to write to them. */
typedef struct {
    bool can_sleep; /* `off` is known */
    uint8_t off[2]; /* the sleep type for each of `control`; `sleep_control` takes the first */
    AcpiRegister control[2], reset;
    AcpiRegister sleep_control, sleep_status; /* only on a hardware-reduced board */
    uint16_t command;
    uint8_t acpi_enable, reset_value;
} AcpiPower;

AcpiPower acpi_power(const void *root);
