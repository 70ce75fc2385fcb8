/*
 * control.h - before a fault is laid at a manager's door, the command runs as it stands.
 *
 * If it fails then too, the cause is elsewhere, such as a full disk, and no sample is taken. If it
 * printed something else under a manager, both run in turn several times; the manager is wrong
 * only if it differs every time and the control never does. The control runs under the stopwatch,
 * which slows the allocator, so that a command which prints its own time is seen to vary.
 */
#ifndef EXPERIMENT_EXEC_CONTROL_H
#define EXPERIMENT_EXEC_CONTROL_H

#include "experiment/exec/trial.h"

/* May turn the outcome of `run` into RUN_WRONG. Once the output is seen to vary by itself, the
 * trial forgets it. */
bool control_judge(struct trial *trial, const struct exec_run *run, struct exec_outcome *outcome,
                   GError **error);

#endif
