/*
 * cycle.c - the beginning, the slices, the pace and the end of a marking cycle.
 */
#include "cycle.h"

#include "tracing.h"
#include <time.h>

enum {
    RUNWAY_SHARE = 3,
    LITTLE_STEPS = 2048, /* fields followed between looks at the clock */
    STRESS_STEPS = 16,
};

#define SNAPSHOT_RULES ((struct tracing_rules){.visit = cells_mark, .sliced = true})

uint64_t cycle_pause_ns;

static size_t runway_bytes[CELLS_CLASSES]; /* by class, since one cannot use another's cells */
static size_t most_marked_bytes;           /* all that was in use when the cycle began */

/* Written by whichever thread is marking, and read by the mutator's. */
static struct {
    _Alignas(HEAP_CACHE_LINE) uint64_t marked_bytes;
} progress;

static uint64_t marked_bytes(void)
{
    return __atomic_load_n(&progress.marked_bytes, __ATOMIC_RELAXED);
}

static void close_tracer(struct tracer *tracer)
{
    uint64_t bytes = marked_bytes() + tracing_close(tracer);
    __atomic_store_n(&progress.marked_bytes, bytes, __ATOMIC_RELAXED);
}

uint64_t cycle_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void lay_runways(void)
{
    for (unsigned size_class = 0; size_class < CELLS_CLASSES; size_class++)
        runway_bytes[size_class] = cells_available_bytes(size_class) / RUNWAY_SHARE;
}

const char *cycle_start(struct hm_mutator *mutator)
{
    const char *refusal = cells_start(mutator);
    if (!refusal)
        lay_runways();
    return refusal;
}

void *cycle_allocate(const struct hm_layout *layout, bool zeroed, struct cycle_driver driver)
{
    driver.advance(cells_class_of(layout));
    if (heap.given_up)
        return NULL;
    /* If marking has lost the race, the pause goal gives way. A cycle that was under way keeps its
     * floating garbage, so it may take a second one to find room. */
    void *cell = cells_take(layout, zeroed);
    for (int tries = heap.mutator->marking ? 2 : 1; !cell && tries; tries--) {
        driver.finish();
        cell = cells_take(layout, zeroed);
    }
    return cell;
}

size_t cycle_bytes_to_runway(unsigned size_class)
{
    return heap.stress ? 0
                       : heap_excess(cells_available_bytes(size_class), runway_bytes[size_class]);
}

bool cycle_is_behind(unsigned size_class)
{
    double to_mark = (double)heap_excess(most_marked_bytes, marked_bytes());
    return heap.stress || to_mark * (double)runway_bytes[size_class] >=
                              (double)cells_available_bytes(size_class) * (double)most_marked_bytes;
}

uint64_t cycle_deadline(void)
{
    return heap.stress ? 0 : cycle_now_ns() + cycle_pause_ns;
}

void cycle_begin(void)
{
    heap_filled();
    heap_next_epoch();
    heap.mutator->marking = true;
    cells_allocate_black();
    most_marked_bytes = pages.used * PAGE_BYTES;
    progress.marked_bytes = 0;
    for (void **root = heap.mutator->roots; root < heap.mutator->roots_end; root++)
        if (*root)
            cycle_shade(*root);
}

void cycle_end(void)
{
    heap.mutator->marking = false;
    cells_close_lists();
    cells_reclaim(heap.epoch);
    lay_runways();
    heap_report(true, marked_bytes(), 0);
}

void cycle_shade(void *object)
{
    struct tracer tracer = tracing_open();
    tracing_step(&tracer, SNAPSHOT_RULES, &object);
    close_tracer(&tracer);
}

bool cycle_mark_a_little(void)
{
    struct tracer tracer = tracing_open();
    size_t steps = heap.stress ? STRESS_STEPS : LITTLE_STEPS;
    while (steps && tracing_refill(&tracer, SNAPSHOT_RULES)) {
        size_t followed = tracing_follow(&tracer, SNAPSHOT_RULES, steps);
        steps = heap_excess(steps, followed ? followed : WORKLIST_BATCH); /* of null fields */
    }
    close_tracer(&tracer);
    return steps > 0;
}

bool cycle_mark_until(uint64_t deadline_ns)
{
    while (!cycle_mark_a_little())
        if (cycle_now_ns() >= deadline_ns)
            return false;
    return true;
}
