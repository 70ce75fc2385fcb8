/*
 * tracing.h - the one loop that walks the graph of objects, with no recursion.
 *
 * Tracing waits mostly for memory. So between the work list and its visit, each field spends a
 * while in a short queue as its object is prefetched, and many cache misses overlap.
 *
 * The work list holds the addresses of fields, so that a collector may move what they point to.
 * Each collector passes constant rules, and the compiler makes a loop for it alone.
 */
#ifndef COLLECTORS_TRACING_H
#define COLLECTORS_TRACING_H

#include "worklist.h"

enum {
    TRACING_QUEUE = 64,
    TRACING_AHEAD_BYTES = 512,
};

struct tracing_rules {
    /* Marks or moves the object that `field` held. Returns its address if this is the first
     * visit, and otherwise NULL. */
    void *(*visit)(void *own, void **field, void *object, const struct hm_layout *layout);

    /* Instead, where marks lie beside the heap: marks an object as soon as it is found, since that
     * need not wait for the object itself. True if it was not marked before. */
    bool (*mark_early)(void *own, void *object);

    void *own; /* for either. A local struct stays in registers, where a global would not. */

    bool young_only; /* ignore whatever lies outside the young range */
    bool sliced;     /* stop when told to; the mutator may be storing into fields meanwhile */
};

/* What the loop keeps in registers. */
struct tracer {
    void **top;
    const struct hm_layout *layouts;
    uintptr_t young_start, young_bytes;
    uint64_t bytes; /* of the objects reached */
};

HEAP_INLINE struct tracer tracing_open(void)
{
    const struct hm_mutator *mutator = heap.mutator;
    return (struct tracer){worklist.top, mutator->layouts, mutator->young_start,
                           mutator->young_bytes, 0};
}

HEAP_INLINE uint64_t tracing_close(struct tracer *tracer)
{
    worklist.top = tracer->top;
    return tracer->bytes;
}

HEAP_INLINE void *tracing_load(struct tracing_rules rules, void **field)
{
    return rules.sliced ? __atomic_load_n(field, __ATOMIC_ACQUIRE) : *field;
}

HEAP_INLINE bool tracing_wants(struct tracer *tracer, struct tracing_rules rules, void *object)
{
    if (rules.young_only)
        return (uintptr_t)object - tracer->young_start < tracer->young_bytes;
    return object != NULL;
}

HEAP_INLINE void tracing_push(struct tracer *tracer, struct tracing_rules rules, void **field)
{
    void *child = tracing_load(rules, field);
    if (tracing_wants(tracer, rules, child) &&
        (!rules.mark_early || rules.mark_early(rules.own, child)))
        *tracer->top++ = field;
}

/* The first ends up on top. */
HEAP_INLINE void tracing_push_all(struct tracer *tracer, struct tracing_rules rules, void **fields,
                                  size_t count)
{
    while (count-- > 0)
        tracing_push(tracer, rules, &fields[count]);
}

/* One or two fields at the start, and room for them: their addresses need not wait for the layout.
 */
HEAP_INLINE bool tracing_is_plain(struct tracer *tracer, const struct hm_layout *layout)
{
    return layout->refs - 1 < 2 && !layout->first_ref &&
           tracer->top < worklist.stack + WORKLIST_ENTRIES - 1;
}

HEAP_INLINE void tracing_scan(struct tracer *tracer, struct tracing_rules rules, void **object,
                              const struct hm_layout *layout)
{
    size_t refs = layout->refs;
    if (!refs)
        return;
    if (hm_likely(tracing_is_plain(tracer, layout))) {
        if (refs == 2)
            tracing_push(tracer, rules, &object[1]);
        tracing_push(tracer, rules, &object[0]);
        return;
    }
    if (refs > worklist_room(tracer->top)) {
        worklist.top = tracer->top;
        if (!worklist_make_room(object, refs))
            return;
        tracer->top = worklist.top;
    }
    tracing_push_all(tracer, rules, hm_refs_of(object, layout), refs);
}

/* Visits what one field points to, and scans it if it is new. */
HEAP_INLINE void tracing_step(struct tracer *tracer, struct tracing_rules rules, void **field)
{
    void *object = tracing_load(rules, field);
    if (rules.sliced && !object)
        return; /* the field has changed since it was pushed */
    const struct hm_layout *layout = &tracer->layouts[hm_header_of(object)->layout];
    if (rules.visit)
        object = rules.visit(rules.own, field, object, layout);
    if (!rules.visit || object) {
        tracer->bytes += layout->cell_bytes;
        tracing_scan(tracer, rules, object, layout);
    }
}

/* Moves more work onto the stack if it is empty, which it may stay. False if none was left. */
HEAP_INLINE bool tracing_refill(struct tracer *tracer, struct tracing_rules rules)
{
    if (tracer->top > worklist.stack)
        return true;
    worklist.top = tracer->top;
    if (worklist_unspill()) {
        tracer->top = worklist.top;
        return true;
    }
    struct worklist_batch batch = worklist_next_batch();
    tracing_push_all(tracer, rules, batch.fields, batch.count);
    return batch.count > 0;
}

HEAP_INLINE bool tracing_within(struct tracing_rules rules, size_t count, size_t most)
{
    return !rules.sliced || count < most;
}

/* Follows some fields from the stack; if sliced, no more than `most`. Returns how many. */
HEAP_INLINE size_t tracing_follow(struct tracer *tracer, struct tracing_rules rules, size_t most)
{
    /* Along a list there is nothing to overlap, but the next links often lie just ahead. */
    size_t in = 0;
    for (; tracer->top == worklist.stack + 1 && tracing_within(rules, in, most); in++) {
        void **field = *--tracer->top;
        __builtin_prefetch((char *)field + TRACING_AHEAD_BYTES);
        tracing_step(tracer, rules, field);
    }
    void **queue[TRACING_QUEUE];
    size_t out = in;
    do {
        for (; tracer->top > worklist.stack && in - out < TRACING_QUEUE &&
               tracing_within(rules, in, most);
             in++) {
            void **field = queue[in % TRACING_QUEUE] = *--tracer->top;
            uintptr_t object = (uintptr_t)tracing_load(rules, field); /* may be 0 by now */
            __builtin_prefetch((void *)(object - sizeof(struct hm_header)));
            __builtin_prefetch((void *)(object + sizeof(void *)));
        }
        if (hm_unlikely(out == in))
            break;
        tracing_step(tracer, rules, queue[out++ % TRACING_QUEUE]);
    } while (out < in);
    return in;
}

/* A nursery is in the cache, and is best copied depth first. What limits the speed is then the wait
 * for one object's address after another's, so the first field is read before its object is copied,
 * and is followed without a turn on the stack. */
HEAP_INLINE void tracing_descend(struct tracer *tracer, struct tracing_rules rules, void **field)
{
    for (void **object = *field; tracing_wants(tracer, rules, object);) {
        const struct hm_layout layout = tracer->layouts[hm_header_of(object)->layout];
        void *first = object[0], **copy = rules.visit(rules.own, field, object, &layout);
        if (!copy)
            return;
        tracer->bytes += layout.cell_bytes;
        if (!tracing_is_plain(tracer, &layout)) {
            tracing_scan(tracer, rules, copy, &layout);
            return;
        }
        if (layout.refs == 2 && tracing_wants(tracer, rules, object[1]))
            *tracer->top++ = &copy[1];
        field = copy;
        object = first;
    }
}

/* Visits all that the roots and the work list lead to. Returns its size in bytes. */
HEAP_INLINE uint64_t tracing_run(struct tracing_rules rules)
{
    worklist_add_roots();
    struct tracer tracer = tracing_open();
    while (tracing_refill(&tracer, rules)) {
        if (rules.young_only)
            while (tracer.top > worklist.stack)
                tracing_descend(&tracer, rules, *--tracer.top);
        else
            tracing_follow(&tracer, rules, SIZE_MAX);
    }
    return tracing_close(&tracer);
}

#endif
