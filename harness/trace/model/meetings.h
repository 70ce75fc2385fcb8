/*
 * meetings.h - the queues and barriers at which the model's threads wait for each other.
 */
#ifndef TRACE_MODEL_MEETINGS_H
#define TRACE_MODEL_MEETINGS_H

#include "trace/model/thread.h"

struct meetings {
    struct machine *machine;
    GArray *channels;   /* one for each queue */
    GArray *gatherings; /* one for each barrier */
    GQueue ready;       /* threads that were waiting, and can go on */
    uint32_t waiting_threads;
    uint64_t sending_work; /* of the walks over messages */
};

void meetings_init(struct meetings *meetings, struct machine *machine);
void meetings_clear(struct meetings *meetings);

/* Runs a send, receive or wait. One that is WAITING is run again once its thread is ready. */
enum progress meetings_run(struct meetings *meetings, struct thread *thread,
                           const struct hm_op *op);

/* Passes each message to reach_from. */
void meetings_reach(const struct meetings *meetings);

/* At the end: refuses the trace if a message is left. */
bool meetings_finish(const struct meetings *meetings);

#endif
