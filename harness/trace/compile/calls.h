/*
 * calls.h - turns the operations of a recorded trace into struct call.
 */
#ifndef TRACE_COMPILE_CALLS_H
#define TRACE_COMPILE_CALLS_H

#include "trace/compile/lower.h"

void calls_add(struct code *chunk, uint32_t slot, enum call_kind kind, uint32_t number);
void calls_lower(struct code *chunk, struct target *target, const struct hm_op *op,
                 uint64_t old_bytes);

#endif
