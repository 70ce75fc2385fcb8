/*
 * bitmap.h - sets of small numbers, one bit each.
 */
#ifndef COMMON_BITMAP_H
#define COMMON_BITMAP_H

#include "blocks.h"

#define BITMAP_WORDS(bits) (((bits) + 63) / 64)

static inline bool bitmap_has(const uint64_t *words, size_t bit)
{
    return words[bit / 64] >> bit % 64 & 1;
}

static inline void bitmap_add(uint64_t *words, size_t bit)
{
    words[bit / 64] |= (uint64_t)1 << bit % 64;
}

static inline void bitmap_remove(uint64_t *words, size_t bit)
{
    words[bit / 64] &= ~((uint64_t)1 << bit % 64);
}

/* The least member from `bit` on; or `end`, which no member reaches. */
static inline size_t bitmap_next(const uint64_t *words, size_t bit, size_t end)
{
    for (; bit < end; bit = (bit | 63) + 1) {
        uint64_t rest = words[bit / 64] >> bit % 64;
        if (rest)
            return bit + __builtin_ctzll(rest);
    }
    return end;
}

/* The part of one word that lies from `bit` up to `end`. */
static inline uint64_t bitmap_mask(size_t bit, size_t end)
{
    return ~(uint64_t)0 >> (64 - smaller(end - bit, 64 - bit % 64)) << bit % 64;
}

/* The members among `count` numbers from `bit` on. */
static inline size_t bitmap_count(const uint64_t *words, size_t bit, size_t count)
{
    size_t members = 0;
    for (size_t end = bit + count; bit < end; bit = (bit | 63) + 1)
        members += __builtin_popcountll(words[bit / 64] & bitmap_mask(bit, end));
    return members;
}

/* Makes `count` numbers from `bit` on members or not. */
static inline void bitmap_fill(uint64_t *words, size_t bit, size_t count, bool member)
{
    for (size_t end = bit + count; bit < end; bit = (bit | 63) + 1) {
        uint64_t mask = bitmap_mask(bit, end);
        words[bit / 64] = member ? words[bit / 64] | mask : words[bit / 64] & ~mask;
    }
}

#endif
