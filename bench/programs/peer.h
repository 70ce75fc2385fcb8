/*
 * peer.h - what the programs written by hand share: the clock, the data of a trace, and the
 * lengths of a workload's phases.
 */
#ifndef PROGRAMS_PEER_H
#define PROGRAMS_PEER_H

#include "../../harness/trace/data.h"
#include "../../workloads/common/usual.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline uint64_t peer_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static inline void *peer_checked(void *block)
{
    if (!block)
        abort();
    return block;
}

static inline int peer_report(uint64_t time_ns, uint64_t checksum)
{
    return printf("%" PRIu64 " %" PRIu64 "\n", time_ns, checksum) < 0;
}

#endif
