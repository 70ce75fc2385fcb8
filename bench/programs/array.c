/*
 * array.c - the workload `array`, as one would write it in C.
 *
 * Usage: array LIVE_BYTES SEED
 */
#include "programs/peer.h"

#include <heapmark/workload.h>

enum {
    STAGES = 25
};

struct array {
    uint64_t length, capacity; /* in bytes */
    char elements[];
};

struct progress {
    uint8_t stage, last_stage;
};

static uint64_t stamp, checksum, lengths[STAGES];
static struct array **arrays;
static struct progress *progress;

static void fill_to(struct array *array, uint64_t length)
{
    if (array->length < length)
        data_fill(array->elements + array->length, length - array->length,
                  stamp = data_next_stamp(stamp));
    array->length = length;
}

/* The trace spends a stamp on each write to the header. */
static struct array *start(void)
{
    struct array *array = peer_checked(malloc(sizeof *array + 16));
    *array = (struct array){0, 16};
    stamp = data_next_stamp(stamp);
    fill_to(array, lengths[0]);
    return array;
}

static struct array *append(struct array *array, uint64_t length)
{
    while (array->capacity < length) {
        fill_to(array, array->capacity);
        array->capacity *= 2;
        array = peer_checked(realloc(array, sizeof *array + array->capacity));
    }
    fill_to(array, length);
    stamp = data_next_stamp(stamp);
    return array;
}

static void finish(struct array *array)
{
    checksum = data_fold(checksum, data_sum(array->elements, array->length));
    free(array);
}

static void churn(uint64_t count, uint64_t goal, uint64_t *random)
{
    for (uint64_t appended = 0; appended < goal;) {
        uint64_t which = hm_draw(random, count);
        struct progress *own = &progress[which];
        if (own->stage == own->last_stage) {
            finish(arrays[which]);
            arrays[which] = start();
            *own = (struct progress){0, hm_draw(random, STAGES)};
            appended += lengths[0];
        } else {
            appended += lengths[own->stage + 1] - lengths[own->stage];
            arrays[which] = append(arrays[which], lengths[++own->stage]);
        }
    }
}

/* Returns the mean length of an array. */
static uint64_t plan_lengths(void)
{
    uint64_t bytes = 0;
    for (unsigned stage = 0; stage < STAGES; stage++) {
        lengths[stage] = stage ? (lengths[stage - 1] * 4 / 3 + 7) / 8 * 8 : 8;
        bytes += lengths[stage] * (STAGES - stage);
    }
    return bytes / (STAGES * (STAGES + 1) / 2);
}

static void start_midway(uint64_t which, uint64_t *random)
{
    struct progress *own = &progress[which];
    do {
        own->stage = hm_draw(random, STAGES);
        own->last_stage = hm_draw(random, STAGES);
    } while (own->stage > own->last_stage);
    arrays[which] = start();
    for (unsigned stage = 1; stage <= own->stage; stage++)
        arrays[which] = append(arrays[which], lengths[stage]);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t live_bytes = strtoull(argv[1], NULL, 10), random = strtoull(argv[2], NULL, 10);
    uint64_t count = live_bytes / plan_lengths();
    progress = peer_checked(calloc(count, sizeof *progress));
    arrays = peer_checked(calloc(count, sizeof *arrays));
    for (uint64_t i = 0; i < count; i++)
        start_midway(i, &random);
    churn(count, 2 * WARM_TURNOVER * live_bytes, &random);
    uint64_t start_ns = peer_now_ns();
    churn(count, 2 * TURNOVER * live_bytes, &random);
    uint64_t time_ns = peer_now_ns() - start_ns;
    for (uint64_t i = 0; i < count; i++)
        finish(arrays[i]);
    return peer_report(time_ns, checksum);
}
