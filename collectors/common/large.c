/*
 * large.c - the large-object space.
 */
#include "large.h"

static size_t most_objects; /* lets a sweep stop early, or not start */

void *large_take(const struct hm_layout *layout, bool zeroed)
{
    struct run *run = pages_take(pages_for(layout->cell_bytes),
                                 zeroed ? PAGES_ZEROED_OBJECT : PAGES_LARGE_OBJECT);
    if (!run)
        return NULL;
    most_objects++;
    heap.handed_bytes += layout->cell_bytes;
    return run_start(run);
}

void large_sweep(uint32_t least_live_state)
{
    size_t survivors = 0;
    for (struct run *run = NULL; most_objects && (run = pages_next_run(run));) {
        if (!run->large)
            continue;
        most_objects--;
        if (hm_header_of(large_object_in(run))->state >= least_live_state)
            survivors++;
        else
            pages_give(run);
    }
    most_objects = survivors;
}
