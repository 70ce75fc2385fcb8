#include "slabs.h"

#include "remote.h"

enum {
    MOST_SLAB_PAGES = 8,
    MOST_MEDIUM_SLAB_PAGES = 2, /* unless the cells need more */
    MEDIUM_BYTES = 512,
    CACHE_BYTES = 32 * 1024,
    MOST_CACHED_CELLS = 128,
    SPARSE = 3,         /* at most one cell in this many is used */
    NEARLY_UNUSED = 64, /* likewise */
};

struct size_class size_classes[CLASSES];

static void own(struct heap *heap, struct span *slab, size_t size_class)
{
    spans_tag(slab, heap->tag | size_class);
    heap->bins[size_class].pages += slab->pages;
    link_insert(&heap->slabs[size_class], &slab->link);
}

static void disown(struct heap *heap, struct span *slab, size_t size_class)
{
    if (slab->link.back)
        link_remove(&slab->link);
    heap->bins[size_class].pages -= slab->pages;
}

/* Slabs grow with the bin, so that a size that is seldom used holds little. Those of medium cells
 * stay small: a slab of few cells has a fair chance of emptying when some of them live on. */
static size_t slab_pages(const struct heap *heap, size_t size_class)
{
    const struct size_class *kind = &size_classes[size_class];
    size_t held = heap->bins[size_class].pages;
    size_t most = kind->bytes < MEDIUM_BYTES ? MOST_SLAB_PAGES : MOST_MEDIUM_SLAB_PAGES;
    most = smaller(most, MOST_SLAB_CELLS * kind->bytes / PAGE_BYTES);
    if (held < kind->snug_pages)
        return pages_for(kind->bytes);
    return larger(smaller(held / 4, most) / kind->snug_pages, 1) * kind->snug_pages;
}

static bool make_slab(struct heap *heap, struct span *slab, size_t size_class)
{
    if (!slab)
        return false;
    slab->reciprocal = UINT32_MAX / size_classes[size_class].bytes + 1;
    slab->start = (uintptr_t)span_start(slab);
    slab->cells = slab->pages * PAGE_BYTES / size_classes[size_class].bytes;
    bitmap_fill(slab->vacant, 0, slab->cells, true);
    struct page *first = page_of(span_start(slab));
    for (size_t page = 1; page + 1 < slab->pages; page++)
        first[page].span = first->span;
    own(heap, slab, size_class);
    heap->changed_pages += slab->pages - slab->dirty_pages;
    return true;
}

bool slabs_add_dirty(struct heap *heap, size_t size_class)
{
    size_t most = slab_pages(heap, size_class);
    size_t least = smaller(size_classes[size_class].fair_pages, most);
    if (pages_dirty() < least)
        return false;
    spans_lock();
    struct span *slab = spans_take_dirty(least, most);
    spans_unlock();
    return make_slab(heap, slab, size_class);
}

bool slabs_add(struct heap *heap, size_t size_class)
{
    spans_lock();
    struct span *slab = spans_take(slab_pages(heap, size_class), 1);
    spans_unlock();
    return make_slab(heap, slab, size_class);
}

bool slabs_take_over(struct heap *heap, struct heap *orphan, size_t size_class)
{
    struct span *slab = (struct span *)orphan->slabs[size_class];
    if (slab) {
        disown(orphan, slab, size_class);
        own(heap, slab, size_class);
    }
    return slab;
}

static void set_alarm(struct span *slab)
{
    unsigned sparse = slab->cells / SPARSE, nearly_unused = slab->cells / NEARLY_UNUSED;
    slab->alarm = slab->used == slab->cells    ? slab->used - 1
                  : slab->used > sparse        ? sparse
                  : slab->used > nearly_unused ? nearly_unused
                                               : 0;
}

static struct cell *take_scattered(struct span *slab, size_t bytes, size_t count)
{
    struct cell head, *last = &head;
    char *start = span_start(slab);
    for (uint64_t *word = slab->vacant; count; word++, start += 64 * bytes) {
        uint64_t vacant = *word;
        for (; vacant && count; vacant &= vacant - 1, count--) {
            last->next = (struct cell *)(start + __builtin_ctzll(vacant) * bytes);
            last = last->next;
        }
        *word = vacant;
    }
    last->next = NULL;
    return head.next;
}

/* Where all the used cells come first, as in a new slab, the rest are one run. */
struct cell *slabs_take(struct heap *heap, size_t size_class, size_t *count)
{
    struct span *slab = (struct span *)heap->slabs[size_class];
    size_t bytes = size_classes[size_class].bytes;
    size_t used = slab->used, wanted = *count = smaller(*count, slab->cells - used);
    slab->used += wanted;
    set_alarm(slab);
    if (slab->used == slab->cells) {
        link_remove(&slab->link);
        slab->link.back = NULL;
    }
    size_t first = bitmap_next(slab->vacant, 0, slab->cells);
    if (first != used)
        return take_scattered(slab, bytes, wanted);
    bitmap_fill(slab->vacant, first, wanted, false);
    return cells_link(span_start(slab) + first * bytes, bytes, wanted);
}

void slabs_return_all(struct heap *heap, struct cell *cells)
{
    while (cells) {
        struct cell *cell = cell_pop(&cells);
        const struct page *page = page_of(cell);
        uint32_t tag = tag_of(page);
        size_t size_class = tag ^ heap->tag;
        if (size_class > CLASS_MASK)
            remote_post(cell, tag);
        else if (size_class == MIXED)
            holes_give(&heap->holes, cell);
        else
            slabs_return(heap, span_of(page), size_class, cell);
    }
}

/* A slab that drains while the cache is full means that a structure is being torn down. Without the
 * cache its slabs empty, and their cells are next handed out in the order of their addresses. */
void slabs_refile(struct heap *heap, struct span *slab, size_t size_class)
{
    struct bin *bin = &heap->bins[size_class];
    bool drains = slab->used <= slab->cells / NEARLY_UNUSED;
    if (slab->used == slab->cells / SPARSE && slab->used)
        heap->changed_pages += slab->pages;
    set_alarm(slab);
    if (!slab->used) {
        disown(heap, slab, size_class);
        spans_lock();
        spans_give(slab);
        spans_unlock();
    } else if (!slab->link.back) {
        link_insert(&heap->slabs[size_class], &slab->link);
    }
    if (drains && bin->cache && bin->room == 0) {
        struct cell *cells = bin->cache;
        bin->cache = NULL;
        slabs_return_all(heap, cells);
    }
}

/* n survivors leave at most n + 1 gaps, so one of them is at least as large as their mean. */
static bool is_worth_dissolving(const struct span *slab, size_t cell_bytes, size_t bytes)
{
    return slab->used <= slab->cells / SPARSE &&
           (slab->cells - slab->used) * cell_bytes >= (slab->used + 1) * bytes;
}

/* Each class keeps the slab that it will use next. */
bool slabs_dissolve(struct heap *heap, size_t bytes, size_t pages)
{
    size_t done = 0;
    for (size_t size_class = CLASSES - 1; size_class > WORD_CLASS && done < pages; size_class--) {
        struct link *kept = heap->slabs[size_class];
        while (kept && kept->next && done < pages) {
            struct span *slab = (struct span *)kept->next;
            if (is_worth_dissolving(slab, size_classes[size_class].bytes, bytes)) {
                done += slab->pages;
                disown(heap, slab, size_class);
                holes_dissolve(&heap->holes, slab);
            } else {
                kept = kept->next;
            }
        }
    }
    return done >= pages;
}

static bool is_cell(const void *cell, size_t size_class)
{
    if (!spans_cover(cell) || !page_of(cell)->tag ||
        class_of(cell, page_of(cell)->tag) != size_class)
        return false;
    if ((page_of(cell)->tag & CLASS_MASK) == MIXED)
        return true;
    const struct span *slab = span_of(page_of(cell));
    size_t bytes = size_classes[size_class].bytes;
    return is_on_grid(cell, span_start(slab), span_start(slab) + slab->cells * bytes, bytes) &&
           !bitmap_has(slab->vacant, ((char *)cell - span_start(slab)) / bytes);
}

static bool is_list(const struct cell *cell, size_t size_class, ptrdiff_t length)
{
    for (; cell && length > 0; cell = cell->next, length--)
        if (!is_cell(cell, size_class))
            return false;
    return !cell && !length;
}

static const char *check_slab(const struct span *slab)
{
    uint32_t tag = page_of(span_start(slab))->tag;
    if (!tag || owner_of(tag) != my_heap)
        return NULL;
    if (bitmap_count(slab->vacant, 0, MOST_SLAB_CELLS) + slab->used != slab->cells)
        return "the bitmap of a slab disagrees with its count";
    if (!slab->link.back != (slab->used == slab->cells))
        return "a slab with cells to give is not on its heap's list";
    return NULL;
}

const char *slabs_check(const struct heap *heap)
{
    for (size_t size_class = WORD_CLASS; size_class < CLASSES; size_class++) {
        const struct bin *bin = &heap->bins[size_class];
        if (bin->cache &&
            !is_list(bin->cache, size_class, size_classes[size_class].cached - bin->room))
            return "a thread's cache is broken";
    }
    return spans_check(check_slab);
}

/* Of the smallest slab whose end wastes at most one part in `parts`. */
static size_t least_pages(size_t bytes, size_t parts)
{
    size_t pages = pages_for(bytes);
    while (pages * PAGE_BYTES % bytes > pages * PAGE_BYTES / parts)
        pages++;
    return pages;
}

void slabs_start(void)
{
    for (size_t size_class = WORD_CLASS; size_class < CLASSES; size_class++) {
        size_t bytes = class_bytes(size_class);
        size_classes[size_class] = (struct size_class){
            .bytes = bytes,
            .batch = (PAGE_BYTES + bytes - 1) / bytes,
            .cached = smaller(CACHE_BYTES / bytes + 1, MOST_CACHED_CELLS),
            .fair_pages = least_pages(bytes, 8),
            .snug_pages = least_pages(bytes, 48),
        };
    }
}
