/*
 * relay.c - a few batches go round between the two threads, so memory is fixed. The operations that
 * make up long traces cross in brief, as every byte has to move from one core's cache to the
 * other's.
 */
#include "trace/relay.h"

#include <sched.h>
#include <sys/sysinfo.h>

enum {
    BATCHES = 8,
    BATCH_OPS = 8192,
    BATCH_LIST_ITEMS = 1 << 20,
};

struct brief_op {
    uint64_t place, count;
    uint32_t slot, id, align;
    uint16_t code,
        flags; /* as bytes they are copied in one load, which stalls on two fresh stores */
};

struct batch {
    unsigned count;
    size_t list_items;
    bool is_last, sink_has_failed;
    GArray *whole; /* the struct hm_op of each operation that has no brief form */
    struct brief_op ops[BATCH_OPS];
};

struct relay {
    struct trace_sink sink; /* first, so that the emitter leads back here */
    struct batch *batch;    /* that the source is filling */
    GAsyncQueue *full, *empty;
    relay_source *source;
    void *context;
    int sink_core;
};

static bool has_brief_form(unsigned code)
{
    return 1ULL << code & (1 << HM_NEW | 1 << HM_FREE | 1 << HM_RESIZE | 1 << HM_THREAD);
}

/* The source's thread. */

__attribute__((noinline)) static void add_whole(struct batch *batch, struct hm_op op)
{
    op.name = g_strdup(op.name);
    op.list = g_memdup2(op.list, op.list_length * sizeof *op.list);
    batch->list_items += op.list_length;
    g_array_append_val(batch->whole, op);
}

static void add_op(struct hm_trace *trace, const struct hm_op *op)
{
    struct relay *relay = (struct relay *)trace;
    struct batch *batch = relay->batch;
    batch->ops[batch->count++] = (struct brief_op){relay->sink.place, op->count, op->slot, op->id,
                                                   op->align,         op->code,  op->flags};
    if (!has_brief_form(op->code))
        add_whole(batch, *op);
    if (hm_unlikely(batch->count == BATCH_OPS || batch->list_items > BATCH_LIST_ITEMS)) {
        g_async_queue_push(relay->full, batch);
        relay->batch = g_async_queue_pop(relay->empty);
        trace->failed = relay->batch->sink_has_failed;
    }
}

/* Linux tends to keep two threads that wake each other on one core, where they take turns. */
static void avoid_core(int core)
{
    cpu_set_t cores;
    if (core < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return;
    CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

static gpointer run_source(gpointer data)
{
    struct relay *relay = data;
    avoid_core(relay->sink_core);
    relay->batch = g_async_queue_pop(relay->empty);
    relay->source(&relay->sink, relay->context);
    relay->batch->is_last = true;
    g_async_queue_push(relay->full, relay->batch);
    return NULL;
}

/* The sink's thread. */

static void clear_whole(gpointer item)
{
    struct hm_op *op = item;
    g_free((char *)op->name);
    g_free((uint32_t *)op->list);
}

static void deliver(struct batch *batch, struct trace_sink *sink)
{
    const struct hm_op *whole = (const struct hm_op *)batch->whole->data;
    struct hm_op op = {0};
    for (const struct brief_op *brief = batch->ops;
         brief < batch->ops + batch->count && !sink->trace.failed; brief++) {
        sink->place = brief->place;
        op.code = brief->code;
        op.flags = brief->flags;
        op.slot = brief->slot;
        op.id = brief->id;
        op.align = brief->align;
        op.count = brief->count;
        sink_emit(sink, has_brief_form(op.code) ? &op : whole++);
    }
    g_array_set_size(batch->whole, 0);
    batch->list_items = batch->count = 0;
    batch->sink_has_failed = sink->trace.failed;
}

void relay_run_on_thread(relay_source *source, void *context, struct trace_sink *sink)
{
    struct relay relay = {
        .sink = {.trace.emit = add_op, .source = sink->source},
        .full = g_async_queue_new(),
        .empty = g_async_queue_new(),
        .source = source,
        .context = context,
        .sink_core = sched_getcpu(),
    };
    struct batch *batches = g_new0(struct batch, BATCHES);
    for (int i = 0; i < BATCHES; i++) {
        batches[i].whole = g_array_new(false, false, sizeof(struct hm_op));
        g_array_set_clear_func(batches[i].whole, clear_whole);
        g_async_queue_push(relay.empty, &batches[i]);
    }
    GThread *thread = g_thread_new("source", run_source, &relay);
    for (bool is_last = false; !is_last;) {
        struct batch *batch = g_async_queue_pop(relay.full);
        is_last = batch->is_last;
        deliver(batch, sink);
        g_async_queue_push(relay.empty, batch);
    }
    g_thread_join(thread);
    for (int i = 0; i < BATCHES; i++)
        g_array_unref(batches[i].whole);
    g_free(batches);
    g_async_queue_unref(relay.full);
    g_async_queue_unref(relay.empty);
}

/* Sharing a core with each other or with a stranger, the two threads would be slower than one. */
static bool has_idle_core(void)
{
    cpu_set_t cores;
    g_autofree char *load = NULL;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) == 1 ||
        !g_file_get_contents("/proc/loadavg", &load, NULL, NULL))
        return false;
    g_auto(GStrv) fields = g_strsplit(load, " ", -1); /* the fourth is "runnable/all" */
    return g_strv_length(fields) > 3 && g_ascii_strtoll(fields[3], NULL, 10) < get_nprocs();
}

void relay_run(relay_source *source, void *context, struct trace_sink *sink)
{
    if (has_idle_core())
        relay_run_on_thread(source, context, sink);
    else
        source(sink, context);
}
