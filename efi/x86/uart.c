#include "x86/uart.h"

#include "x86/clock.h"
#include "x86/instructions.h"

enum { DATA, INTERRUPTS, FIFO, LINE_CONTROL, MODEM_CONTROL, LINE_STATUS };
enum { DIVISOR_LOW, DIVISOR_HIGH };
enum { LINE_8N1 = 0x03, LINE_DIVISOR = 0x80, MODEM_DTR_RTS = 0x03, FIFO_ON = 0x01, FIFO_WORKS = 0xc0 };
enum { STATUS_ROOM = 0x20, STATUS_IDLE = 0x40, NO_DEVICE = 0xff };

#define FIFO_SIZE 16
/* A full FIFO takes a seventh of this at 1,200 baud. */
#define PATIENCE SECOND

static uint16_t port;
static unsigned burst;

static bool await(uint8_t status)
{
    if (!port || inb(port + LINE_STATUS) & status)
        return port;
    for (uint64_t deadline = clock_deadline(PATIENCE); clock_wait(deadline);)
        if (inb(port + LINE_STATUS) & status)
            return true;
    return false;
}

uint16_t uart_start(void)
{
    static const uint16_t legacy[] = {0x3f8, 0x2f8, 0x3e8, 0x2e8};
    for (size_t i = 0; !port && i < LENGTH(legacy); i++)
        if (inb(legacy[i] + LINE_STATUS) != NO_DEVICE)
            port = legacy[i];
    if (!await(STATUS_IDLE))
        return port = 0;
    outb(port + LINE_CONTROL, LINE_DIVISOR);
    outb(port + DIVISOR_LOW, 1); /* 115,200 baud */
    outb(port + DIVISOR_HIGH, 0);
    outb(port + LINE_CONTROL, LINE_8N1);
    outb(port + INTERRUPTS, 0);
    outb(port + FIFO, FIFO_ON);
    outb(port + MODEM_CONTROL, MODEM_DTR_RTS);
    burst = (inb(port + FIFO) & FIFO_WORKS) == FIFO_WORKS ? FIFO_SIZE : 1;
    return port;
}

void uart_write(Text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (i % MAX(burst, 1U) == 0 && !await(STATUS_ROOM))
            return;
        outb(port + DATA, text.start[i]);
    }
}

void uart_drain(void)
{
    await(STATUS_IDLE);
}
