/*
 * tallying.c - a free list for each size. With TALLIES it has a small regression of a usual kind:
 * statistics kept on the fast path.
 */
#include <heapmark/allocator.h>

#include <stdlib.h>

enum {
    GRAIN = 16,
    CLASSES = 64
};

static void *lists[CLASSES];

static void tally(size_t bytes)
{
#ifdef TALLIES
    static volatile size_t calls, total_bytes;
    calls++;
    total_bytes += bytes;
#endif
    (void)bytes;
}

static void *take(size_t bytes)
{
    size_t size_class = bytes / GRAIN;
    tally(bytes);
    if (size_class >= CLASSES || !lists[size_class])
        return malloc((size_class + 1) * GRAIN);
    void **block = lists[size_class];
    lists[size_class] = *block;
    return block;
}

static void give(void *block, size_t bytes)
{
    size_t size_class = bytes / GRAIN;
    if (size_class >= CLASSES) {
        free(block);
        return;
    }
    *(void **)block = lists[size_class];
    lists[size_class] = block;
}

static void *take_zeroed(size_t count, size_t bytes)
{
    return calloc(1, count * bytes + GRAIN);
}

static void *take_aligned(size_t alignment, size_t bytes)
{
    return aligned_alloc(alignment, bytes + GRAIN);
}

const struct hm_plugin heapmark_plugin = {
    HM_PLUGIN_VERSION, HM_ALLOCATOR, "tallying", "a free list for each size",
    .allocator = &(const struct hm_allocator){.needs = HM_SIZES_KNOWN,
                                              .malloc = take,
                                              .calloc = take_zeroed,
                                              .aligned_alloc = take_aligned,
                                              .free_sized = give}};
