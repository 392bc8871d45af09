/* Counts, ordinals and times are 64-bit, and each has a value that means "not known". */
#pragma once

#include <stdint.h>

#define UNKNOWN UINT64_MAX  /* a count, an ordinal or a time */
#define NO_ID ((int64_t)-1) /* a thread, a process or a cpu */

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Compares two int64_t, for qsort and bsearch. */
static inline int compare_ids(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Saturating arithmetic stops at the ends of the range, and never gives UNKNOWN. */
static inline uint64_t sat_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UNKNOWN - 1 : min_u64(sum, UNKNOWN - 1);
}

static inline uint64_t sum_if_known(uint64_t a, uint64_t b)
{
    return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : sat_add(a, b);
}

static inline uint64_t sat_mul(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UNKNOWN - 1 : min_u64(product, UNKNOWN - 1);
}

static inline uint64_t sat_sub(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* Returns the share `part / whole` of a value. */
static inline uint64_t scale_u64(uint64_t value, uint64_t part, uint64_t whole)
{
    if (part >= whole)
        return value;
    return (uint64_t)((long double)value * (long double)part / (long double)whole);
}

/* Convert between counts and doubles, where NAN stands for UNKNOWN. */
static inline uint64_t count_from_double(double figure)
{
    return figure >= 0 && figure < 1.8e19 ? (uint64_t)(figure + 0.5) : UNKNOWN;
}

static inline double count_to_double(uint64_t count)
{
    return count == UNKNOWN ? __builtin_nan("") : (double)count;
}

/* Reads an unsigned little-endian integer of up to eight bytes. */
static inline uint64_t little_endian(const unsigned char *bytes, unsigned size)
{
    uint64_t value = 0;
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    __builtin_memcpy(&value, bytes, size);
#else
    while (size > 0)
        value = value << 8 | bytes[--size];
#endif
    return value;
}

/* Returns the greatest common divisor. */
static inline uint64_t gcd_u64(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
