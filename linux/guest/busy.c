#include "linux/guest/busy.h"

enum { CELLS = 256 };

void busy_run(void)
{
    static volatile unsigned cells[CELLS];

    for (unsigned pass = 0;; pass++) {
        for (unsigned i = 0; i < CELLS; i++)
            if ((cells[i] ^ pass) & 1)
                cells[i] += i;
            else
                cells[(i + pass) % CELLS]++;
        /* The simulator's processors take turns at PAUSE. A pass is a few thousand instructions. */
        __builtin_ia32_pause();
    }
}
