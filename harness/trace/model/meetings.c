#include "trace/model/meetings.h"

#include "trace/model/reach.h"
#include "trace/model/slots.h"

struct channel {
    struct object **ring;
    uint32_t first, length;
    struct thread *sender, *receiver;
};

struct gathering {
    GHashTable *members;
    GPtrArray *arrived;
};

static void wake(struct meetings *meetings, struct thread *thread)
{
    if (thread && thread->waiting && !thread->at_barrier) {
        thread->waiting = false;
        meetings->waiting_threads--;
        g_queue_push_tail_link(&meetings->ready, &thread->in_ready);
    }
}

/* Queues. */

static const struct meeting *queue_of(const struct meetings *meetings, uint32_t id)
{
    return meetings->machine->program->queues->pdata[id];
}

static struct object **ring_place(const struct channel *channel, const struct meeting *queue,
                                  uint32_t age)
{
    return &channel->ring[data_modulo(channel->first + age, queue->count)];
}

static struct channel *join_channel(struct meetings *meetings, struct thread *thread,
                                    const struct hm_op *op)
{
    if (meetings->channels->len <= op->id)
        g_array_set_size(meetings->channels, op->id + 1);
    struct channel *channel = &g_array_index(meetings->channels, struct channel, op->id);
    const struct meeting *queue = queue_of(meetings, op->id);
    if (!channel->ring &&
        !(channel->ring = room_zeros(meetings->machine->heap.room, queue->count * sizeof(void *))))
        return NULL;
    struct thread **end = op->code == HM_SEND ? &channel->sender : &channel->receiver;
    if (!*end)
        *end = thread;
    if (*end == thread && channel->sender != channel->receiver)
        return channel;
    refuse(meetings->machine->refusal, "one thread sends to \"%s\", and one other receives from it",
           queue->name);
    return NULL;
}

static bool check_message(struct meetings *meetings, struct object *message)
{
    struct machine *m = meetings->machine;
    if (!reach_check_private(&m->heap, message, &meetings->sending_work))
        return false;
    return meetings->sending_work <=
               LIMIT_SENT_OBJECTS + LIMIT_SENT_OBJECTS_PER_WORK * machine_work(m) ||
           refuse(m->refusal,
                  "the messages so far pass the limit of %d objects, and %d more for each "
                  "operation; send smaller ones, or send them less often",
                  LIMIT_SENT_OBJECTS, LIMIT_SENT_OBJECTS_PER_WORK);
}

static enum progress run_send(struct meetings *meetings, struct thread *thread,
                              const struct hm_op *op)
{
    const struct meeting *queue = queue_of(meetings, op->id);
    struct channel *channel = join_channel(meetings, thread, op);
    if (!channel)
        return REFUSED;
    if (channel->length == queue->count)
        return WAITING;
    struct machine *m = meetings->machine;
    struct object *message = slot_use(m, &thread->context, op->slot);
    if (!message || !check_message(meetings, message))
        return REFUSED;
    *slot_find(m, &thread->context, op->slot) = slot_emptied(m, SLOT_CLEARED);
    *ring_place(channel, queue, channel->length++) = message;
    wake(meetings, channel->receiver);
    return DONE;
}

static enum progress run_receive(struct meetings *meetings, struct thread *thread,
                                 const struct hm_op *op)
{
    struct channel *channel = join_channel(meetings, thread, op);
    if (!channel)
        return REFUSED;
    if (channel->length == 0)
        return WAITING;
    wake(meetings, channel->sender);
    struct object *message = channel->ring[channel->first];
    channel->first = ring_place(channel, queue_of(meetings, op->id), 1) - channel->ring;
    channel->length--;
    return slot_replace(meetings->machine, &thread->context, op->slot, (slot_value)message);
}

/* Barriers. */

static struct gathering *join_gathering(struct meetings *meetings, struct thread *thread,
                                        const struct meeting *barrier, uint32_t id)
{
    if (meetings->gatherings->len <= id)
        g_array_set_size(meetings->gatherings, id + 1);
    struct gathering *gathering = &g_array_index(meetings->gatherings, struct gathering, id);
    if (!gathering->members)
        *gathering = (struct gathering){g_hash_table_new(NULL, NULL), g_ptr_array_new()};
    if (g_hash_table_add(gathering->members, thread) &&
        !room_take(meetings->machine->heap.room, 4 * sizeof(void *)))
        return NULL;
    if (g_hash_table_size(gathering->members) <= barrier->count)
        return gathering;
    refuse(meetings->machine->refusal, "\"%s\" is for %u threads, and this is one more",
           barrier->name, barrier->count);
    return NULL;
}

static enum progress run_wait(struct meetings *meetings, struct thread *thread, uint32_t id)
{
    if (thread->released) {
        thread->released = false;
        return DONE;
    }
    const struct meeting *barrier = meetings->machine->program->barriers->pdata[id];
    struct gathering *gathering = join_gathering(meetings, thread, barrier, id);
    if (!gathering)
        return REFUSED;
    if (gathering->arrived->len + 1 < barrier->count) {
        g_ptr_array_add(gathering->arrived, thread);
        thread->at_barrier = true;
        return WAITING;
    }
    for (uint32_t i = 0; i < gathering->arrived->len; i++) {
        struct thread *member = gathering->arrived->pdata[i];
        member->at_barrier = false;
        member->released = true;
        wake(meetings, member);
    }
    g_ptr_array_set_size(gathering->arrived, 0);
    return DONE;
}

enum progress meetings_run(struct meetings *meetings, struct thread *thread, const struct hm_op *op)
{
    enum progress progress = op->code == HM_SEND      ? run_send(meetings, thread, op)
                             : op->code == HM_RECEIVE ? run_receive(meetings, thread, op)
                                                      : run_wait(meetings, thread, op->id);
    if (progress == WAITING) {
        thread->waiting = true;
        thread->waiting_place = meetings->machine->refusal->place;
        meetings->waiting_threads++;
    }
    return progress;
}

void meetings_reach(const struct meetings *meetings)
{
    for (uint32_t id = 0; id < meetings->channels->len; id++) {
        const struct channel *channel = &g_array_index(meetings->channels, struct channel, id);
        for (uint32_t age = 0; age < channel->length; age++)
            reach_from(&meetings->machine->heap, *ring_place(channel, queue_of(meetings, id), age));
    }
    meetings->machine->check_work += meetings->channels->len;
}

bool meetings_finish(const struct meetings *meetings)
{
    for (uint32_t id = 0; id < meetings->channels->len; id++)
        if (g_array_index(meetings->channels, struct channel, id).length)
            return refuse(meetings->machine->refusal, "the trace ends with messages left in \"%s\"",
                          queue_of(meetings, id)->name);
    return true;
}

static void clear_channel(void *channel)
{
    g_free(((struct channel *)channel)->ring);
}

static void clear_gathering(void *data)
{
    struct gathering *gathering = data;
    g_clear_pointer(&gathering->members, g_hash_table_unref);
    g_clear_pointer(&gathering->arrived, g_ptr_array_unref);
}

void meetings_init(struct meetings *meetings, struct machine *machine)
{
    *meetings = (struct meetings){machine, g_array_new(false, true, sizeof(struct channel)),
                                  g_array_new(false, true, sizeof(struct gathering))};
    g_array_set_clear_func(meetings->channels, clear_channel);
    g_array_set_clear_func(meetings->gatherings, clear_gathering);
}

void meetings_clear(struct meetings *meetings)
{
    g_array_unref(meetings->channels);
    g_array_unref(meetings->gatherings);
}
