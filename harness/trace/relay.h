/*
 * relay.h - runs a source on a thread of its own, so that parsing text overlaps with the model.
 * With no idle core it just runs the source.
 */
#ifndef TRACE_RELAY_H
#define TRACE_RELAY_H

#include "trace/sink.h"

typedef void relay_source(struct trace_sink *sink, void *context);

/* `sink` gets every operation and its place, in order and on the calling thread. The source learns
 * of its failure some thousand operations late. Returns once both have finished. */
void relay_run(relay_source *source, void *context, struct trace_sink *sink);

/* The same, but on a thread in any case. */
void relay_run_on_thread(relay_source *source, void *context, struct trace_sink *sink);

#endif
