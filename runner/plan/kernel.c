#include "runner/plan/kernel.h"

/* Keeps the count of the longest window within 63 bits. */
#define MOST_PER_TURN (1 << 28)

const Name quantity_names[] = {
    {"instructions", COUNTS_INSTRUCTIONS},
    {"branches", COUNTS_BRANCHES},
    {"conditional", COUNTS_CONDITIONAL},
    {"taken", COUNTS_TAKEN},
    {"not_taken", COUNTS_NOT_TAKEN},
    {"calls", COUNTS_CALLS},
    {"returns", COUNTS_RETURNS},
    {"far", COUNTS_FAR},
    {"loads", COUNTS_LOADS},
    {"stores", COUNTS_STORES},
    {"locked", COUNTS_LOCKED},
    {"x87", COUNTS_X87},
    {"zero", COUNTS_ZERO},
    {"unknown", COUNTS_UNKNOWN},
    {0},
};

static size_t padded_size(const Kernel *kernel)
{
    return ((size_t)kernel->size + KERNEL_ALIGNMENT - 1) / KERNEL_ALIGNMENT * KERNEL_ALIGNMENT;
}

/* NULL unless a whole kernel is there. */
static const Kernel *kernel_from(Library library, size_t at)
{
    if (at + sizeof(Kernel) > library.size)
        return NULL;
    const Kernel *k = (const Kernel *)(library.bytes + at);
    bool sound = text_is((Text){k->magic, sizeof k->magic}, "PVK1") && k->size >= sizeof *k &&
                 k->size <= library.size - at && !k->name[sizeof k->name - 1] && k->turns &&
                 k->setup < k->size && k->open < k->size && k->body < k->size && k->close < k->size &&
                 k->map + 2ULL * k->steps <= k->size;
    for (unsigned i = 0; i < KERNEL_QUANTITIES; i++)
        sound &= k->per_turn[i] >= 0 && k->per_turn[i] <= MOST_PER_TURN;
    return sound ? k : NULL;
}

const Kernel *kernel_find(Library library, Text name)
{
    const Kernel *kernel;
    for (size_t at = 0; (kernel = kernel_from(library, at)); at += padded_size(kernel))
        if (text_is(name, kernel->name))
            return kernel;
    return NULL;
}

bool library_append(Library *library, Text hex)
{
    if (!hex.length || hex.length % 2 || hex.length / 2 > library->capacity - library->size)
        return false;
    for (size_t i = 0; i < hex.length; i += 2) {
        int high = text_hex_digit(hex.start[i]), low = text_hex_digit(hex.start[i + 1]);
        if (high < 0 || low < 0)
            return false;
        library->bytes[library->size++] = high * 16 + low;
    }
    return true;
}

bool library_is_sound(Library library)
{
    size_t at = 0;
    for (const Kernel *kernel; (kernel = kernel_from(library, at));)
        at += padded_size(kernel);
    return at >= library.size;
}

bool library_came_with_plan(Library library, const Kernel *kernel)
{
    return (const uint8_t *)kernel >= library.bytes + library.built_in;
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
