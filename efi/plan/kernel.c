#include "plan/kernel.h"

const Name quantity_names[] = {
    {"instructions", COUNTS_INSTRUCTIONS},
    {"branches", 1},
    {"conditional", 2},
    {"taken", 3},
    {"not_taken", 4},
    {"calls", 5},
    {"returns", 6},
    {"far", 7},
    {"loads", 8},
    {"stores", 9},
    {"locked", 10},
    {"x87", 11},
    {"zero", COUNTS_ZERO},
    {"unknown", COUNTS_UNKNOWN},
    {0},
};

const Kernel *kernel_find(Library library, Text name)
{
    for (size_t at = 0; at + sizeof(Kernel) <= library.size;) {
        const Kernel *kernel = (const Kernel *)(library.bytes + at);
        if (text_is(name, kernel->name))
            return kernel;
        at += (kernel->size + KERNEL_ALIGNMENT - 1) & -KERNEL_ALIGNMENT;
    }
    return NULL;
}

const void *kernel_at(const Kernel *kernel, uint32_t offset)
{
    return (const uint8_t *)kernel + offset;
}

bool kernel_holds(const Kernel *kernel, uint64_t rip)
{
    uint64_t offset = rip - (uintptr_t)kernel;
    /* The byte after the closing WRMSR is the return from a closed window. */
    return offset >= kernel->body && offset < kernel->size && offset != kernel->close + 2;
}

unsigned kernel_step(const Kernel *kernel, uint64_t rip)
{
    unsigned step = 0;
    while (step < kernel->steps &&
           load_bytes(kernel_at(kernel, kernel->map + 2 * step), 2) != rip - (uintptr_t)kernel)
        step++;
    return step;
}

int64_t kernel_position(const Kernel *kernel, unsigned quantity, uint64_t turns, uint64_t rip,
                        uint64_t turns_left)
{
    int64_t done = (int64_t)(turns - MIN(turns_left, turns)), per_turn = kernel->per_turn[quantity];
    unsigned step = kernel_step(kernel, rip);
    if (step == kernel->steps)
        return done * per_turn;
    if (step == kernel->steps - 1)
        done--; /* the turn register has been decremented, but the turn's branch is still to come */
    return done * per_turn + (quantity == COUNTS_INSTRUCTIONS ? step : 0);
}
