/*
 * misuse.c - the mistakes that programs make with memory.
 *
 * Each is made among live blocks of the same size, and is followed by ordinary work, which gives
 * the allocator its chance to notice. Nothing here checks anything: that is the allocator's part.
 */
#include "prober/client.h"

#include <string.h>

enum {
    NEIGHBOURS = 16,
    WORK_BLOCKS = 64,
    SCRIBBLE = 0x41,
    SCRIBBLED_BYTES = 16,
    END_BYTES = 1024
};

static char *neighbours[2 * NEIGHBOURS];
static size_t neighbour_count;

/* No misuse reaches the middle of a large block, so that is left untouched. */
static char *take(size_t bytes)
{
    char *block = allocator.malloc(bytes);
    if (!block)
        worker_end(WORKER_OUT_OF_MEMORY, "malloc of %zu bytes returned NULL", bytes);
    size_t end_bytes = bytes < END_BYTES ? bytes : END_BYTES;
    memset(block + bytes - end_bytes, 0, end_bytes);
    return memset(block, 0, end_bytes);
}

static void add_neighbours(size_t bytes)
{
    for (size_t i = 0; i < NEIGHBOURS; i++)
        neighbours[neighbour_count++] = take(bytes);
}

/* Under last in, first out, only a block with nothing after it may be freed. */
static char *take_victim(size_t bytes)
{
    add_neighbours(bytes);
    char *victim = take(bytes);
    if (!(allocator.needs & HM_LAST_IN_FIRST_OUT))
        add_neighbours(bytes);
    return victim;
}

static void carry_on(size_t bytes)
{
    char *blocks[WORK_BLOCKS];
    for (size_t i = 0; i < WORK_BLOCKS; i++)
        blocks[i] = take(bytes);
    for (size_t i = WORK_BLOCKS; i--;)
        client_free(blocks[i], bytes);
    while (neighbour_count)
        client_free(neighbours[--neighbour_count], bytes);
}

static void need_free(void)
{
    if (allocator.enter_frame)
        worker_end(WORKER_SKIPPED, "it frees only whole frames");
}

static void scribble(char *block, size_t bytes)
{
    memset(block, SCRIBBLE, bytes < SCRIBBLED_BYTES ? bytes : SCRIBBLED_BYTES);
}

static void use_value(const volatile char *byte)
{
    (void)*byte;
}

void probe_proper_use(size_t bytes)
{
    client_free(take_victim(bytes), bytes);
    carry_on(bytes);
}

void probe_double_free(size_t bytes)
{
    need_free();
    char *victim = take_victim(bytes);
    client_free(victim, bytes);
    client_free(victim, bytes);
    carry_on(bytes);
}

void probe_use_after_free(size_t bytes)
{
    need_free();
    char *victim = take_victim(bytes);
    client_free(victim, bytes);
    scribble(victim, bytes);
    carry_on(bytes);
}

/* The stale pointer is used when the next frame has allocated, and may have got the same memory. */
void probe_use_after_frame(size_t bytes)
{
    add_neighbours(bytes);
    client_enter_frame();
    char *victim = take(bytes);
    client_free(victim, bytes);
    client_leave_frame();

    client_enter_frame();
    char *successor = take(bytes);
    scribble(victim, bytes);
    client_free(successor, bytes);
    client_leave_frame();
    carry_on(bytes);
}

void probe_overflow(size_t bytes)
{
    char *victim = take_victim(bytes);
    scribble(victim + bytes, SCRIBBLED_BYTES);
    client_free(victim, bytes);
    carry_on(bytes);
}

void probe_wild_free(size_t bytes)
{
    static _Alignas(64) char not_from_the_heap[4096];
    need_free();
    add_neighbours(bytes);
    client_free(not_from_the_heap + 64, bytes);
    carry_on(bytes);
}

void probe_interior_free(size_t bytes)
{
    need_free();
    client_free(take_victim(bytes) + 16, bytes);
    carry_on(bytes);
}

void probe_uninitialised_read(size_t bytes)
{
    client_free(take_victim(bytes), bytes);
    char *block = allocator.malloc(bytes);
    if (block) {
        use_value(block + bytes - 1);
        client_free(block, bytes);
    }
    carry_on(bytes);
}
