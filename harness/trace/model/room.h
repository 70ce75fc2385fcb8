/*
 * room.h - counts the memory that the model holds, so that a trace which needs more than there is
 * gets a refusal before the kernel kills anything.
 */
#ifndef TRACE_MODEL_ROOM_H
#define TRACE_MODEL_ROOM_H

#include "trace/model/refusal.h"

struct room {
    struct refusal *refusal;
    uint64_t held_bytes, most_bytes;
};

void room_init(struct room *room, struct refusal *refusal);

/* These return false or NULL after refusing the trace. The first only counts. */
bool room_take(struct room *room, uint64_t bytes);
void *room_zeros(struct room *room, uint64_t bytes);

/* As realloc, for at least 1 byte. */
void *room_resize(struct room *room, void *memory, uint64_t old_bytes, uint64_t bytes);

static inline void room_give(struct room *room, uint64_t bytes)
{
    room->held_bytes -= bytes;
}

static inline void room_free(struct room *room, void *memory, uint64_t bytes)
{
    room_give(room, bytes);
    g_free(memory);
}

#endif
