/*
 * fit.h - finds the lowest run of clear bits that is long enough, without looking at most others.
 *
 * For each word of the bitmap there is a bound on the runs that start in it, counted up to 64 bits.
 * A binary tree holds the best bound of every span of words, and leads to the first that may do.
 * Clearing bits only lifts the bounds nearby. A search that finds a bound too high lowers it.
 *
 * I1  No run of clear bits is longer than the bound of a word that it starts in, or else both
 *     are at least 64.
 */
#ifndef COLLECTORS_FIT_H
#define COLLECTORS_FIT_H

#include "bitmap.h"

struct fit {
    const uint64_t *bits;
    size_t first, count; /* runs lie in [first, count) */
    size_t leaves;
    uint8_t *shortfall; /* the tree, of 64 less each bound: so fresh memory says "try here" */
};

/* `first` is above 0. False if there is no address space. */
bool fit_start(struct fit *fit, const uint64_t *bits, size_t first, size_t count);

/* The start of the lowest run of `length` clear bits, or 0. */
size_t fit_find(struct fit *fit, size_t length);

/* Call after clearing [from, to). Setting bits needs no call. */
void fit_cleared(struct fit *fit, size_t from, size_t to);

#endif
