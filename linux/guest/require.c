#include "linux/guest/require.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

void finish(void)
{
    (void)fflush(stdout);
    if (getpid() == 1) {
        tcdrain(STDOUT_FILENO);
        reboot(RB_POWER_OFF);
    }
    _exit(EXIT_FAILURE);
}

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("init: ");
    vprintf(format, arguments);
    (void)putchar('\n');
    va_end(arguments);
    finish();
}
