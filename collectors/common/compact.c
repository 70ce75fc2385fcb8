/*
 * compact.c - the marking and the slide.
 */
#include "compact.h"

#include "bitmap.h"
#include "tracing.h"

enum {
    AHEAD_GROUPS = 4,
};

/* A group is 64 words of the heap, and one of a bitmap. Loops work on a copy of this struct, which
 * their stores cannot alias. */
static struct tables {
    void **base;             /* of the arena, where the region starts */
    uint64_t *live, *fields; /* a bit for each word */
    void ***destinations;    /* for each group, where its first live word will go */
    size_t words;            /* of the arena that have been used */
    uint32_t epoch;
} tables;

static size_t splinter_words;

HEAP_INLINE size_t word_of(const struct tables *t, const void *address)
{
    return ((uintptr_t)address - (uintptr_t)t->base) / sizeof(void *);
}

/* Sets the bits of a cell's first and last words only. */
HEAP_INLINE void *mark(void *own, void **field, void *object, const struct hm_layout *layout)
{
    const struct tables *t = own;
    if (hm_unlikely(large_fits(layout)))
        return heap_mark(object, t->epoch) ? object : NULL;
    if (hm_likely(word_of(t, field) < t->words)) /* and not a root */
        bitmap_set(t->fields, word_of(t, field));
    if (!heap_mark(object, t->epoch))
        return NULL;
    size_t first = word_of(t, hm_header_of(object));
    bitmap_set(t->live, first);
    bitmap_set(t->live, first + layout->cell_bytes / sizeof(void *) - 1);
    return object;
}

/* Each bit of the result says whether an odd number of bits are set, up to and including it. */
HEAP_INLINE uint64_t running_parity(uint64_t bits)
{
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* Sets the bits between each cell's two, and fills the table. Returns the new top. */
static void **plan_slide(struct tables t, size_t groups)
{
    void **top = t.base;
    size_t groups_in_use = 0;
    uint64_t inside = 0; /* all ones while a cell runs on from the last group */
    for (size_t group = 0; group < groups; group++) {
        uint64_t odd = t.live[group] ? running_parity(t.live[group]) ^ inside : inside;
        inside = -(odd >> 63);
        t.live[group] |= odd;
        t.destinations[group] = top;
        top += __builtin_popcountll(t.live[group]);
        groups_in_use += t.live[group] != 0;
    }
    splinter_words = groups_in_use * 64 - (top - t.base);
    return top;
}

HEAP_INLINE void correct(const struct tables *t, void **field)
{
    size_t word = word_of(t, *field);
    uint64_t up_to_here = t->live[word / 64] << (63 - word % 64);
    *field = t->destinations[word / 64] + __builtin_popcountll(up_to_here) - 1;
}

HEAP_INLINE void correct_group(const struct tables *t, size_t group)
{
    if (!t->fields[group])
        return;
    for (uint64_t bits = t->fields[group]; bits; bits &= bits - 1)
        correct(t, t->base + group * 64 + bitmap_lowest(bits));
    t->fields[group] = 0;
}

HEAP_INLINE void prefetch_group(const struct tables *t, size_t group)
{
    if (!t->live[group])
        return;
#pragma GCC unroll 8
    for (size_t word = 0; word < 64; word += HEAP_CACHE_LINE / sizeof(void *))
        __builtin_prefetch(t->base + group * 64 + word);
}

/* Returns the words moved. */
HEAP_INLINE size_t slide_group(const struct tables *t, size_t group)
{
    void **from = t->base + group * 64, **to = t->destinations[group];
    uint64_t bits = t->live[group];
    if (bits != UINT64_MAX)
        for (; bits; bits &= bits - 1)
            *to++ = from[bitmap_lowest(bits)];
    else if (to != from)
        memmove(to, from, 64 * sizeof *from);
    else
        return 0;
    return __builtin_popcountll(t->live[group]);
}

/* Returns the bytes moved. */
static uint64_t slide(const struct tables t)
{
    size_t groups = word_of(&t, region.end) / 64, moved_words = 0;
    char *top = (char *)plan_slide(t, groups);
    for (void **root = heap.mutator->roots; root < heap.mutator->roots_end; root++)
        if (region_holds(*root))
            correct(&t, root);
    for (size_t group = pages.first_run * PAGE_WORDS / 64; group < t.words / 64; group++)
        correct_group(&t, group); /* of the large objects */
    for (size_t group = 0; group < groups; group++) {
        prefetch_group(&t, group + AHEAD_GROUPS);
        correct_group(&t, group);
        moved_words += slide_group(&t, group);
    }
    memset(t.live, 0, groups * sizeof *t.live);
    region_reset(region.start, top, region.end);
    return moved_words * sizeof(void *);
}

void compact_collect(void)
{
    heap_next_epoch();
    struct tables t = tables;
    t.words = pages.top * PAGE_WORDS;
    t.epoch = heap.epoch;
    uint64_t marked_bytes = tracing_run((struct tracing_rules){.visit = mark, .own = &t});
    large_sweep(heap.epoch);
    heap_report(true, marked_bytes, slide(t));
}

size_t compact_splinter_bytes(void)
{
    return splinter_words * sizeof(void *);
}

uint64_t *compact_idle_bitmap(void)
{
    return tables.live;
}

const char *compact_start(struct hm_mutator *mutator)
{
    if (!pages_start(mutator, mutator->heap_bytes) || !worklist_start())
        return HEAP_NO_ADDRESSES;
    region_reset(pages.base, pages.base, pages.base);
    tables.base = (void **)pages.base;
    tables.live = pages_table(PAGE_WORDS / 8);
    tables.fields = pages_table(PAGE_WORDS / 8);
    tables.destinations = pages_table(PAGE_WORDS / 64 * sizeof *tables.destinations);
    return tables.live && tables.fields && tables.destinations ? NULL : HEAP_NO_ADDRESSES;
}
