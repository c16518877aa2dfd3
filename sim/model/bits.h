/* Bit arithmetic for 64-bit registers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BIT(n)          (UINT64_C(1) << (n))
#define LOW_BITS(n)     (BIT(n) - 1)
#define BITS(high, low) (LOW_BITS((high) - (low) + 1) << (low))
#define LENGTH(array)   (sizeof(array) / sizeof((array)[0]))

/* The value of the field that a contiguous mask covers. */
static inline unsigned field(uint64_t value, uint64_t mask)
{
    return (value & mask) >> __builtin_ctzll(mask);
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* 32 bits that look random. */
static inline uint64_t scramble(uint64_t value)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);

    value *= golden_ratio;
    return (value ^ value >> 32) * golden_ratio >> 32;
}
