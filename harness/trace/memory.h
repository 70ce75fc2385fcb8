/*
 * memory.h - how much memory the driver may count on, and what happens when there is no more.
 */
#ifndef TRACE_MEMORY_H
#define TRACE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* The least of what the kernel could give without swapping, the limit of the process's control
 * group, and that of its address space; as they were at the first call. */
uint64_t memory_available_bytes(void);

/* For a large table that is read all over, where nearly each lookup would miss the TLB. */
void memory_prefer_huge_pages(void *start, size_t bytes);

/* From now on, where GLib would abort for want of memory, the process says so and exits with 1. */
void memory_exit_when_exhausted(void);

#endif
