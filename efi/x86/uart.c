#include "efi/x86/uart.h"

#include "efi/x86/acpi.h"
#include "efi/x86/instructions.h"
#include "efi/x86/pci.h"
#include "runner/cpu/tsc.h"

enum { DATA, INTERRUPTS, FIFO, LINE_CONTROL, MODEM_CONTROL, LINE_STATUS };
enum { DIVISOR_LOW, DIVISOR_HIGH };
enum { LINE_8N1 = 0x03, LINE_DIVISOR = 0x80, MODEM_DTR_RTS = 0x03, FIFO_ON = 0x01, FIFO_WORKS = 0xc0 };
enum { STATUS_DATA = 0x01, STATUS_CAN_SEND = 0x20, STATUS_IDLE = 0x40, NO_DEVICE = 0xff };

#define FIFO_SIZE 16
/* A full FIFO takes a seventh of this at 1,200 baud. */
#define TRANSMIT_TIMEOUT SECOND
/* A port that stalls so many times running is given up. */
#define MOST_STALLS 10

static Port port = {.kind = PORT_NONE};
static uint16_t monitor_port;
static unsigned burst = 1, stalls, speed;

/* Widely spaced registers often answer only to accesses of their own width. */
static uint8_t get(unsigned index)
{
    uint64_t address = port.address + (uint64_t)index * port.stride;
    if (port.kind == PORT_IO)
        return inb(address);
    return port.stride == 4 ? *(volatile uint32_t *)address : *(volatile uint8_t *)address;
}

static void put(unsigned index, uint8_t value)
{
    uint64_t address = port.address + (uint64_t)index * port.stride;
    if (port.kind == PORT_IO)
        outb(address, value);
    else if (port.stride == 4)
        *(volatile uint32_t *)address = value;
    else
        *(volatile uint8_t *)address = value;
}

static bool await(uint8_t status)
{
    if (port.kind == PORT_NONE || stalls == MOST_STALLS)
        return false;
    bool ready = get(LINE_STATUS) & status;
    for (uint64_t deadline = ready ? 0 : tsc_deadline(TRANSMIT_TIMEOUT); !ready && tsc_wait(deadline);)
        ready = get(LINE_STATUS) & status;
    stalls = ready ? 0 : stalls + 1;
    return ready;
}

/* With no `baud` the firmware's divisor stays, since only it knows the port's clock. */
static bool open(Port candidate, unsigned baud)
{
    port = candidate;
    if (port.kind == PORT_NONE || get(LINE_STATUS) == NO_DEVICE || !await(STATUS_IDLE)) {
        port.kind = PORT_NONE;
        return false;
    }
    put(LINE_CONTROL, LINE_DIVISOR | LINE_8N1);
    speed = baud || get(DIVISOR_LOW) || get(DIVISOR_HIGH) ? baud : FASTEST_BAUD;
    if (speed) {
        put(DIVISOR_LOW, FASTEST_BAUD / speed);
        put(DIVISOR_HIGH, FASTEST_BAUD / speed >> 8);
    }
    put(LINE_CONTROL, LINE_8N1);
    put(INTERRUPTS, 0);
    put(FIFO, FIFO_ON);
    put(MODEM_CONTROL, MODEM_DTR_RTS);
    burst = (get(FIFO) & FIFO_WORKS) == FIFO_WORKS ? FIFO_SIZE : 1;
    return true;
}

static bool open_pci(unsigned function, unsigned baud)
{
    Port card = pci_open_uart(function);
    return open(card, baud ? baud : card.baud);
}

static bool open_wanted(Port wanted)
{
    if (wanted.kind == PORT_PCI)
        return open_pci(wanted.address, wanted.baud);
    return open(wanted, wanted.baud || wanted.kind != PORT_IO ? wanted.baud : FASTEST_BAUD);
}

static bool find(unsigned baud, const void *acpi_root)
{
    static const uint16_t legacy[] = {0x3f8, 0x2f8, 0x3e8, 0x2e8};
    Port console = acpi_serial_port(acpi_root);
    /* A memory-mapped port's divisor means nothing without its clock. */
    if (open(console, baud || console.kind != PORT_IO ? baud : console.baud))
        return true;
    for (size_t i = 0; i < LENGTH(legacy); i++)
        if (open_wanted((Port){PORT_IO, legacy[i], 1, baud}))
            return true;
    for (unsigned at = pci_find_uart(0); at < PCI_FUNCTIONS; at = pci_find_uart(at + 1))
        if (open_pci(at, baud))
            return true;
    return false;
}

void uart_start(Port wanted, const void *acpi_root, Line *name)
{
    monitor_port = wanted.kind == PORT_MONITOR ? wanted.address : 0;
    if (monitor_port)
        line_add(name, "monitor:0x%x", monitor_port);
    else if (!(wanted.kind == PORT_AUTO ? find(wanted.baud, acpi_root) : open_wanted(wanted)))
        line_add(name, "none");
    else if (port.kind == PORT_IO)
        line_add(name, "0x%lx", port.address);
    else
        line_add(name, "mmio:0x%lx:%u", port.address, port.stride);
}

unsigned uart_baud(void)
{
    return port.kind == PORT_NONE ? 0 : speed;
}

void uart_write(Text text)
{
    if (monitor_port) {
        /* The monitor reads the text's start and length from the address that it is given. */
        __asm__ volatile("" : : "r"(&text) : "memory");
        outl(monitor_port, (uintptr_t)&text);
        __asm__ volatile("" : : : "memory");
        return;
    }
    for (size_t i = 0; i < text.length; i++) {
        if (i % burst == 0 && !await(STATUS_CAN_SEND))
            return;
        put(DATA, text.start[i]);
    }
}

int uart_read(void)
{
    return port.kind != PORT_NONE && get(LINE_STATUS) & STATUS_DATA ? get(DATA) : -1;
}

void uart_drain(void)
{
    await(STATUS_IDLE);
}
