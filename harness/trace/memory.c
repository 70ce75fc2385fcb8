#include "trace/memory.h"

#include <glib.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

/* The number after `label` in a file, in bytes; or no limit. */
static uint64_t limit_in(const char *path, const char *label, uint64_t unit_bytes)
{
    g_autofree char *text = NULL;
    const char *found = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    uint64_t number = found ? g_ascii_strtoull(found + strlen(label), NULL, 10) : 0;
    return number ? number * unit_bytes : UINT64_MAX;
}

/* A container sees its own group as the root; a batch job's limit is on a group above its own. */
static uint64_t group_limit_bytes(void)
{
    g_autofree char *groups = NULL;
    uint64_t least = UINT64_MAX;
    char *group = g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL)
                      ? strstr(groups, "0::")
                      : NULL;
    for (char *end = group ? strchr(group, '\n') : NULL; end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path = g_strdup_printf("/sys/fs/cgroup%s/memory.max", group + 3);
        uint64_t limit = limit_in(path, "", 1);
        least = MIN(least, limit);
    }
    return least;
}

uint64_t memory_available_bytes(void)
{
    static gsize bytes;
    if (g_once_init_enter(&bytes)) {
        struct rlimit space = {RLIM_INFINITY};
        getrlimit(RLIMIT_AS, &space);
        uint64_t machine = limit_in("/proc/meminfo", "MemAvailable:", 1024);
        uint64_t group = group_limit_bytes();
        g_once_init_leave(&bytes, MIN(MIN(machine, group), space.rlim_cur));
    }
    return bytes;
}

void memory_prefer_huge_pages(void *start, size_t bytes)
{
    size_t into_page = (uintptr_t)start % sysconf(_SC_PAGESIZE);
    if (bytes >= HUGE_PAGE_BYTES)
        madvise((char *)start - into_page, into_page + bytes, MADV_HUGEPAGE);
}

/* GLib has no code for these failures, only their words. */
static void exit_if_exhausted(const char *domain, GLogLevelFlags level, const char *message,
                              void *unused)
{
    if (!strstr(message, "failed to allocate") && !strstr(message, "creating thread"))
        return g_log_default_handler(domain, level, message, unused);
    fputs("heapmark: there is not enough memory to go on\n", stderr);
    _exit(1);
}

void memory_exit_when_exhausted(void)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      exit_if_exhausted, NULL);
}
