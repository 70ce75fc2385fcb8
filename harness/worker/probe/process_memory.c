#include "worker/probe/process_memory.h"

#include "worker/outcome.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every byte of it is written, so that it is as resident with no manager as with one. */
static char text[8192];

static uint64_t shmem_bytes, shared_bytes;

static int open_proc(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        worker_end(WORKER_FAILED, "cannot read %s", path);
    return fd;
}

/* Adds to the first `kept` bytes of the text. False at the end of the file. */
static bool read_more(int fd, size_t kept)
{
    memset(text + kept, 0, sizeof text - kept);
    return read(fd, text + kept, sizeof text - 1 - kept) > 0;
}

static void read_text(const char *path)
{
    int fd = open_proc(path);
    read_more(fd, 0);
    close(fd);
}

static uint64_t figure_bytes(const char *label)
{
    const char *line = strstr(text, label);
    if (!line)
        worker_end(WORKER_FAILED, "this kernel's /proc does not give \"%s\"", label + 1);
    return strtoull(line + strlen(label), NULL, 10) * 1024;
}

/* A mapping's first line is "START-END rw-s ...", and the names of its figures are capitalised. */
static uint64_t shared_mappings_bytes(void)
{
    uint64_t bytes = 0;
    bool shared = false;
    int fd = open_proc("/proc/self/smaps");
    for (size_t kept = 0; read_more(fd, kept);) {
        char *line = text;
        for (char *end; (end = strchr(line, '\n')); line = end + 1)
            if (*line < 'A' || *line > 'Z')
                shared = line[strcspn(line, " ") + 4] == 's';
            else if (shared && strncmp(line, "Pss:", 4) == 0)
                bytes += strtoull(line + 4, NULL, 10) * 1024;
        kept = strlen(line);
        memmove(text, line, kept);
    }
    close(fd);
    return bytes;
}

/* smaps_rollup walks the page tables and is exact; the counts in `status` can lag. The kernel takes
 * the code of a library on tmpfs for shared memory, so only shared mappings count as that.
 * Reserved huge pages (MAP_HUGETLB) are in none of its other figures. */
void process_memory_now(struct memory_point *point)
{
    read_text("/proc/self/smaps_rollup");
    uint64_t reserved_huge_bytes =
        figure_bytes("\nPrivate_Hugetlb:") + figure_bytes("\nShared_Hugetlb:");
    point->resident_bytes = figure_bytes("\nAnonymous:") + reserved_huge_bytes;
    point->lazy_free_bytes = figure_bytes("\nLazyFree:");
    point->huge_page_bytes = figure_bytes("\nAnonHugePages:") + reserved_huge_bytes;
    if (figure_bytes("\nPss_Shmem:") != shmem_bytes) {
        shmem_bytes = figure_bytes("\nPss_Shmem:");
        uint64_t bytes = shared_mappings_bytes();
        shared_bytes = bytes < shmem_bytes ? bytes : shmem_bytes;
    }
    point->resident_bytes += shared_bytes;
}

/* The mark counts mapped files too. Those only grow, so taking away their last size never
 * overstates the rest. */
uint64_t process_memory_past_peak_bytes(void)
{
    read_text("/proc/self/status");
    uint64_t mark_bytes = figure_bytes("\nVmHWM:"), now_bytes = figure_bytes("\nVmRSS:");
    return mark_bytes > now_bytes
               ? mark_bytes - now_bytes + figure_bytes("\nRssAnon:") + shared_bytes
               : 0;
}
