/*
 * mapper.c - keeps its only pointers in a mapping, which it trims, holes and moves between floods
 * of garbage. It names each change that the blocks survive.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BLOCKS = 256,
    BLOCK_BYTES = 40,
    FLOOD_BLOCKS = 500000,
};

static void survive(char *const *blocks, const char *change)
{
    for (int i = 0; i < FLOOD_BLOCKS; i++)
        free(strdup("garbage of the same size as the blocks."));
    for (int i = 0; i < BLOCKS; i++)
        if (blocks[i][BLOCK_BYTES / 2] != '+')
            exit(1);
    puts(change);
}

int main(void)
{
    size_t page = getpagesize();
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *start = mmap(NULL, 8 * page, PROT_READ | PROT_WRITE, flags, -1, 0);
    char **blocks = (char **)(start + 2 * page);
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = memset(malloc(BLOCK_BYTES), '+', BLOCK_BYTES);

    munmap(start, page);
    munmap(start + 7 * page, 1);
    survive(blocks, "trimmed");
    if (mmap(start + 4 * page, page, PROT_NONE, flags | MAP_FIXED, -1, 0) == MAP_FAILED)
        return 1;
    survive(blocks, "holed");
    survive(mremap(blocks, page, 64 * page, MREMAP_MAYMOVE), "moved");
    return 0;
}
