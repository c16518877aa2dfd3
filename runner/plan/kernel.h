/* Kernels: position-independent loops under the header that kernels/kernel.inc writes. */
#pragma once

#include "runner/plan/syntax.h"

#define KERNEL_ALIGNMENT    64
#define KERNEL_KEEPS_RCX    1
#define KERNEL_PRIVILEGED   2
#define KERNEL_MICROCODED   4
#define KERNEL_USER_ONLY    8
#define KERNEL_CALLS_SYSTEM 128
#define KERNEL_TAKES_TICKS  256
#define KERNEL_QUANTITIES   12
/* Three bits of the flags say how far a chase of pointers is to reach (measure/chase.h). */
#define KERNEL_CHASE_SHIFT 4

/* The memory that a kernel is given: its thread's own, and what the siblings share. */
#define SCRATCH_SIZE 65536
#define SHARED_SIZE  4096

/* The kernels' quantities, and two more things that an event can be said to count. */
enum {
    COUNTS_INSTRUCTIONS,
    COUNTS_BRANCHES,
    COUNTS_CONDITIONAL,
    COUNTS_TAKEN,
    COUNTS_NOT_TAKEN,
    COUNTS_CALLS,
    COUNTS_RETURNS,
    COUNTS_FAR,
    COUNTS_LOADS,
    COUNTS_STORES,
    COUNTS_LOCKED,
    COUNTS_X87,
    COUNTS_ZERO,
    COUNTS_UNKNOWN
};
_Static_assert((int)COUNTS_ZERO == KERNEL_QUANTITIES, "a kernel declares each quantity before it");
extern const Name quantity_names[];

typedef struct {
    char magic[4];
    uint32_t size;
    char name[24], about[80];
    uint32_t turns;
    uint32_t setup, open, body, close, map; /* offsets from the header */
    uint32_t steps;                         /* in the map: every instruction of a turn, or none */
    uint32_t flags;
    int32_t per_turn[KERNEL_QUANTITIES];
    int32_t once[KERNEL_QUANTITIES]; /* the loop's exit, and the window's own instructions */
} Kernel;

/* Kernels that follow one another in memory, each aligned. */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    size_t built_in; /* so many bytes came with the firmware, and the rest with the plan */
} Library;

const Kernel *kernel_find(Library library, Text name);

/* Appends the bytes of a plan's `kernel` line. False if they are not hex or do not fit. */
bool library_append(Library *library, Text hex);
/* Whether the library is made of whole kernels whose offsets stay inside them. */
bool library_is_sound(Library library);
bool library_came_with_plan(Library library, const Kernel *kernel);

const void *kernel_at(const Kernel *kernel, uint32_t offset);
/* Whether RIP is in the kernel's loop or its subroutines. */
bool kernel_holds(const Kernel *kernel, uint64_t rip);
/* Which instruction of the turn is at `rip`; `steps` if none is. */
unsigned kernel_step(const Kernel *kernel, uint64_t rip);

/*
 * How many of a quantity a kernel of `turns` turns had retired when it stood at `rip` with `turns_left` in
 * its register. Exact for the instructions of a kernel with a map; otherwise it counts whole turns.
 */
int64_t kernel_position(const Kernel *kernel, unsigned quantity, uint64_t turns, uint64_t rip,
                        uint64_t turns_left);
