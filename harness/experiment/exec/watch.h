/*
 * watch.h - a run while it lasts: waiting for its commands, under its caps, with its gauge going.
 *
 * Each function that returns a bool gives false once the run has a bad outcome or an error.
 */
#ifndef EXPERIMENT_EXEC_WATCH_H
#define EXPERIMENT_EXEC_WATCH_H

#include "experiment/exec/run.h"
#include "experiment/exec/stage.h"

#define WATCH_JOB "command" /* the name of its cue */

struct watch {
    const struct exec_run *run;
    struct stage *stage;
    struct exec_outcome *outcome;
    GError *error;
    int64_t deadline_us; /* 0 for none */
    int64_t idle_us;
    uint64_t memory_bytes;

    const char *log;       /* of the pass's probe; NULL if it has none */
    struct family *job;    /* NULL until it starts */
    struct family *digest; /* NULL unless the job's output goes to one */
    struct gauge *gauge;   /* NULL until the witness has spoken, so that it misses our own shell */
};

/* Gives the run this outcome, with the last words of the cue so named. */
G_GNUC_PRINTF(4, 5)
bool watch_conclude(struct watch *watch, enum run_status status, const char *cue,
                    const char *format, ...);

/* Concludes that `who` crashed. `exit_status` may be 128 plus a signal. */
bool watch_conclude_exit(struct watch *watch, const char *cue, const char *who, int exit_status);

/* Starts the command under the contender and the probe. */
bool watch_start_job(struct watch *watch);

bool watch_pause(struct watch *watch, double seconds);

/* Runs an unmeasured line to its end. Sets its exit status. */
bool watch_line(struct watch *watch, const char *name, const char *line, int *exit_status);

/* Waits for a timed cue, and takes its time and its figures. */
bool watch_timed(struct watch *watch, struct family *family, const char *name);

void watch_set(struct watch *watch, const char *key, uint64_t value);
void watch_set_usage(struct watch *watch, struct proc_usage usage);

#endif
