/*
 * segregated.c - segregated fits: boundary tags, and a free list for each size.
 *
 *   list     2    3    4   ...   63        64           65       ...
 *   bytes   32   48   64   ...  1008   1024 to 1136  1152 to 1264    eight to each doubling
 *
 * I1  Each free block is on the list for its size, and `filled` names the lists that have any.
 *
 * The heap is in common/tagged.h. A small request takes the head of its own list, or of the next
 * that is filled: best fit with no search. A large one first walks its own list, whose blocks may
 * be too small, so the worst case is O(free blocks within an eighth of its size).
 */
#include "common/bitmap.h"
#include "common/tagged.h"

enum {
    EXACT_BYTES = 1024,
    EXACT_LISTS = EXACT_BYTES / ALIGNMENT,
    STEP_BITS = 3,
    LISTS = 64 << STEP_BITS
};

static struct link *lists[LISTS];
static uint64_t filled[BITMAP_WORDS(LISTS)];

static unsigned list_for(size_t bytes)
{
    if (bytes < EXACT_BYTES)
        return bytes / ALIGNMENT;
    return EXACT_LISTS + step_of(bytes, STEP_BITS) - step_of(EXACT_BYTES, STEP_BITS);
}

struct block *index_find(size_t bytes)
{
    size_t list = list_for(bytes);
    struct block *block = tagged_first_fit(lists[list], NULL, bytes);
    if (block)
        return block;
    list = bitmap_next(filled, list + 1, LISTS);
    return list < LISTS ? block_of(lists[list]) : NULL;
}

void index_add(struct block *block, bool remainder)
{
    (void)remainder;
    size_t list = list_for(block_bytes(block));
    link_insert(&lists[list], &block->link);
    bitmap_add(filled, list);
}

void index_remove(struct block *block)
{
    size_t list = list_for(block_bytes(block));
    link_remove(&block->link);
    if (!lists[list])
        bitmap_remove(filled, list);
}

const char *index_check(size_t *blocks)
{
    for (unsigned list = 0; list < LISTS; list++) {
        if (!tagged_count_list(&lists[list], list_for, list, blocks))
            return "a free list is broken";
        if (bitmap_has(filled, list) != !!lists[list])
            return "the bitmap is wrong about a list";
    }
    return NULL;
}

const struct hm_plugin heapmark_plugin = {
    .version = HM_PLUGIN_VERSION,
    .kind = HM_ALLOCATOR,
    .name = "segregated",
    .summary = "boundary tags, and a free list for each size",
    .allocator = &tagged_allocator,
};
