/*
 * slabs.h - spans that are cut into the equal cells of one size class.
 *
 * A bitmap says which cells are vacant. Unlike a free list it hands them out in the order of their
 * addresses, however they were freed, and with no chain of cache misses.
 *
 * I1  A slab's cells are `used` or vacant. Those in a cache, an outbox or an inbox count as used.
 * I2  A slab is on its heap's list if and only if it has vacant cells.
 */
#ifndef COMMON_SLABS_H
#define COMMON_SLABS_H

#include "heap.h"

extern struct size_class {
    uint32_t bytes;
    uint16_t batch;     /* the most cells that a refill takes: a page's worth */
    uint16_t cached;    /* the most cells that free leaves in a cache */
    uint8_t fair_pages; /* of the smallest slab that wastes under an eighth at its end */
    uint8_t snug_pages; /* likewise, next to nothing */
} size_classes[CLASSES];

void slabs_start(void);

/* Each puts a slab on the heap's list for the class, or returns false. */
bool slabs_add_dirty(struct heap *heap, size_t size_class);
bool slabs_add(struct heap *heap, size_t size_class);
bool slabs_take_over(struct heap *heap, struct heap *orphan, size_t size_class);

/* Takes at most `*count` cells from the first slab on the heap's list, and says how many. */
struct cell *slabs_take(struct heap *heap, size_t size_class, size_t *count);

/* After a free that gave a full slab a cell, or left one sparse, nearly unused or unused. */
void slabs_refile(struct heap *heap, struct span *slab, size_t size_class);

static inline void slabs_return(struct heap *heap, struct span *slab, size_t size_class, void *cell)
{
    uint64_t offset = (uint32_t)((uintptr_t)cell - slab->start);
    bitmap_add(slab->vacant, offset * slab->reciprocal >> 32);
    if (hm_unlikely(--slab->used == slab->alarm))
        slabs_refile(heap, slab, size_class);
}

/* Returns each cell of a list to its slab, its hole or its owner. */
void slabs_return_all(struct heap *heap, struct cell *cells);

/* Dissolves sparse slabs that have room for `bytes` in one piece. False if they run out before it
 * has done `pages`. */
bool slabs_dissolve(struct heap *heap, size_t bytes, size_t pages);

/* Returns NULL, or the invariant that is broken. */
const char *slabs_check(const struct heap *heap);

#endif
