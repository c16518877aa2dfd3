#pragma once

#include <errno.h>
#include <stdbool.h>
#include <string.h>

/* Both say why on the console, in a line that the host quotes, and end the program. The second adds errno. */
__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char *format, ...);

static inline void require(bool done, const char *what)
{
    if (!done)
        give_up("%s: %s", what, strerror(errno));
}

/* As process 1 this powers the machine off. */
_Noreturn void finish(void);
