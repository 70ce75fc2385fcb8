/*
 * random_calls.c - makes seeded random calls to the allocator between two marks, and prints each
 * as a trace would have it. A block is named by the number of its birth.
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PLACES = 300,
    MARK_BYTES = 7777777,
};

static struct block {
    void *address;
    unsigned birth;
} blocks[PLACES];

static void allocate(struct block *block, size_t bytes)
{
    static unsigned births;
    size_t align = (size_t)32 << random() % 8;
    long way = random() % 7;
    bytes = way == 6 ? (bytes / align + 1) * align : bytes;
    switch (way) { // clang-format off
    case 0: block->address = malloc(bytes); break;
    case 1: block->address = realloc(NULL, bytes); break;
    case 2: block->address = reallocarray(NULL, bytes, 1); break;
    case 3: block->address = calloc(1, bytes); break;
    case 4: block->address = memalign(align, bytes); break;
    case 5: (void)!posix_memalign(&block->address, align, bytes); break;
    default: block->address = aligned_alloc(align, bytes); // clang-format on
    }
    printf("b%u = new bytes %zu%s", block->birth = births++, bytes, way == 3 ? " zeroed" : "");
    if (way > 3)
        printf(" align %zu", align);
}

int main(int argc, char **argv)
{
    static char buffer[BUFSIZ]; /* or printf would allocate one */
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    srandom(argc > 1 ? strtoul(argv[1], NULL, 10) : 0);
    free(malloc(MARK_BYTES));
    for (int call = 0; call < 4000; call++) {
        struct block *block = &blocks[random() % PLACES];
        size_t bytes = 1 + random() % (2 << random() % 19);
        if (!block->address) {
            allocate(block, bytes);
        } else if (random() % 3 == 0) {
            block->address = realloc(block->address, bytes);
            printf("resize b%u %zu", block->birth, bytes);
        } else {
            free(block->address);
            block->address = NULL;
            printf("free b%u", block->birth);
        }
        printf("; ");
    }
    free(malloc(MARK_BYTES));
    return 0;
}
