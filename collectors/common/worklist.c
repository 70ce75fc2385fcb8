/*
 * worklist.c - what lies behind the stack: the spill bitmap, the roots and long arrays.
 */
#include "worklist.h"

#include "bitmap.h"
#include "large.h"

enum {
    /* A batch at the bottom of the stack never spills, since it may be roots. */
    KEPT = 256, /* nor do the newest, which are in the cache */
    MOST_ROOM = WORKLIST_ENTRIES - WORKLIST_BATCH - KEPT,
};

_Static_assert(MOST_ROOM > LARGE_BYTES / sizeof(void *), "only a large object may lack room");

struct worklist worklist;

static struct {
    _Alignas(HEAP_CACHE_LINE) uint64_t *words; /* spilled addresses */
    uint64_t *pages;                           /* the pages that have any, */
    size_t from_page, to_page;                 /* all of them in this range */
    void **field, **fields_end;                /* the array being fed */
    struct run_queue arrays;                   /* and those that wait */
} behind;

static void spill(void *address)
{
    size_t page = pages_index(address);
    bitmap_set(behind.words, pages_offset(address) / sizeof(void *));
    bitmap_set(behind.pages, page);
    behind.from_page = behind.from_page < behind.to_page ? heap_min(behind.from_page, page) : page;
    behind.to_page = heap_max(behind.to_page, page + 1);
}

bool worklist_unspill(void)
{
    size_t page = bitmap_find(behind.pages, behind.from_page, behind.to_page, true);
    if (page == behind.to_page) {
        behind.from_page = behind.to_page = 0;
        return false;
    }
    behind.from_page = page + 1;
    bitmap_fill(behind.pages, page, page + 1, false);
    for (size_t i = page * PAGE_WORDS / 64; i < (page + 1) * PAGE_WORDS / 64; i++)
        for (; behind.words[i]; behind.words[i] &= behind.words[i] - 1)
            *worklist.top++ = (void **)pages.base + i * 64 + __builtin_ctzll(behind.words[i]);
    return true;
}

struct worklist_batch worklist_next_batch(void)
{
    if (behind.field == behind.fields_end) {
        struct run *run = run_dequeue(&behind.arrays);
        if (!run)
            return (struct worklist_batch){0};
        const struct hm_layout *layout = heap_layout_of(large_object_in(run));
        behind.field = hm_refs_of(large_object_in(run), layout);
        behind.fields_end = behind.field + layout->refs;
    }
    size_t count = heap_min(WORKLIST_BATCH, behind.fields_end - behind.field);
    behind.field += count;
    return (struct worklist_batch){behind.field - count, count};
}

bool worklist_start(void)
{
    worklist.top = worklist.stack;
    behind.words = pages_table(PAGE_WORDS / 8);
    behind.pages = pages_table(1);
    return behind.words && behind.pages;
}

void worklist_add_roots(void)
{
    behind.field = heap.mutator->roots;
    behind.fields_end = heap.mutator->roots_end;
}

bool worklist_make_room(void *object, size_t refs)
{
    if (refs > MOST_ROOM) {
        run_enqueue(&behind.arrays, large_run_of(object));
        return false;
    }
    void **oldest = worklist.stack + WORKLIST_BATCH, **kept = worklist.top - KEPT;
    for (void **entry = oldest; entry < kept; entry++)
        spill(*entry);
    memmove(oldest, kept, KEPT * sizeof *kept);
    worklist.top = oldest + KEPT;
    return true;
}
