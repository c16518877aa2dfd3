/* What every file needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(n)       (1ULL << (n))
#define LOW_BITS(n)  (BIT(n) - 1)
#define LENGTH(a)    (sizeof(a) / sizeof((a)[0]))
#define MIN(a, b)    ((a) < (b) ? (a) : (b))
#define MAX(a, b)    ((a) > (b) ? (a) : (b))
#define PRINTF(text) __attribute__((format(printf, text, (text) + 1)))
/* Defined in nasm. Without this the compiler would go through a GOT, which a PE image lacks. */
#define IN_ASSEMBLY __attribute__((visibility("hidden")))

#define PAGE_SIZE 4096ULL

/* Bits high to low of a register, as the manuals write them. */
static inline uint32_t field(uint64_t value, unsigned high, unsigned low)
{
    return (uint32_t)(value >> low & LOW_BITS(high - low + 1));
}

/* A little-endian number at any alignment. */
static inline uint64_t load_bytes(const void *from, size_t size)
{
    uint64_t value = 0;
    __builtin_memcpy(&value, from, size);
    return value;
}

static inline uint32_t load_u32(const void *from)
{
    return load_bytes(from, 4);
}
