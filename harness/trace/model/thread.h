/*
 * thread.h - a thread of the trace, as the model's scheduler sees it.
 */
#ifndef TRACE_MODEL_THREAD_H
#define TRACE_MODEL_THREAD_H

#include "trace/model/machine.h"

struct thread {
    struct context context;
    uint32_t id;    /* as the trace calls it */
    uint32_t seat;  /* a small number that no other living thread has */
    GQueue backlog; /* of steps outside blocks; the first is under way */
    bool waiting, at_barrier, released;
    uint64_t waiting_place;
    GList in_ready; /* its link in the queue of threads that can go on */
};

#endif
