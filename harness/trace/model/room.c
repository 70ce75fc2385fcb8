#include "trace/model/room.h"

#include "trace/memory.h"

void room_init(struct room *room, struct refusal *refusal)
{
    *room = (struct room){refusal, .most_bytes = memory_available_bytes() / 8 * 7};
}

static bool refuse_more(struct room *room, uint64_t bytes)
{
    g_autofree char *wanted = memory_text(room->held_bytes + bytes);
    g_autofree char *available = memory_text(memory_available_bytes());
    return refuse(room->refusal,
                  "there is not enough memory to model this: by here it takes %s, and %s are "
                  "available in all",
                  wanted, available);
}

bool room_take(struct room *room, uint64_t bytes)
{
    if (bytes > room->most_bytes - room->held_bytes)
        return refuse_more(room, bytes);
    room->held_bytes += bytes;
    return true;
}

void *room_zeros(struct room *room, uint64_t bytes)
{
    void *memory = room_take(room, bytes) ? g_try_malloc0(bytes) : NULL;
    if (!memory)
        refuse_more(room, 0);
    return memory;
}

void *room_resize(struct room *room, void *memory, uint64_t old_bytes, uint64_t bytes)
{
    room_give(room, old_bytes);
    if (!room_take(room, bytes))
        return NULL;
    if (!(memory = g_try_realloc(memory, bytes)))
        refuse_more(room, 0);
    return memory;
}
