/* Under Linux the host is on standard input and output, and the screen is standard error. */
#include "runner/machine.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define POLL_MS           10
#define STATUS_INCOMPLETE 3

void machine_print(const char *line)
{
    (void)fprintf(stderr, "%s\n", line);
}

Date machine_date(void)
{
    time_t seconds = time(NULL);
    struct tm now;
    if (!gmtime_r(&seconds, &now))
        return (Date){0};
    return (Date){now.tm_year + 1900, now.tm_mon + 1, now.tm_mday, now.tm_hour, now.tm_min, now.tm_sec};
}

void machine_listen(bool listening)
{
    (void)listening; /* nothing else reads standard input */
}

void machine_send(Text text)
{
    if (fwrite(text.start, 1, text.length, stdout) != text.length || fflush(stdout)) {
        perror("pmuvet-linux: the log cannot be written");
        exit(STATUS_INCOMPLETE);
    }
}

int machine_receive(void)
{
    static uint8_t bytes[4096];
    static ssize_t size, next;
    static struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    if (next >= size && poll(&input, 1, POLL_MS) > 0) {
        next = 0;
        size = read(input.fd, bytes, sizeof bytes);
        if (size <= 0)
            input.fd = -1; /* from now on poll only waits */
    }
    return next < size ? bytes[next++] : -1;
}

void machine_log(Text record)
{
    machine_send(record);
}

void machine_flush_log(void)
{
    /* Every record is flushed, so that the host can follow the run. */
}
