/*
 * stage.h - the temporary folder of one run, and the starting of its commands.
 *
 * A command starts from a script that sets its variables and streams and then calls exec. So the
 * preload reaches neither hyperfine nor that shell, and the loader's complaints are kept.
 */
#ifndef EXPERIMENT_EXEC_STAGE_H
#define EXPERIMENT_EXEC_STAGE_H

#include "experiment/exec/family.h"
#include "trace/record/scratch.h"

typedef struct stage {
    struct scratch *scratch;
    const char *directory; /* in which its commands run */
    GStrv environment;
    GStringChunk *paths;
} stage_t;

struct cue {
    const char *name; /* its output goes to the stage's NAME.out, and its errors to NAME.err */
    const char *line;
    char *const *variables; /* may be NULL */
    const char *input;      /* may be NULL */
    bool keeps_output;
    bool digested; /* its output goes to the digest instead */
    bool timed;    /* the family's head is then hyperfine */
};

struct timing {
    int exit_status; /* or 128 plus the signal */
    uint64_t time_ns, user_ns, system_ns;
};

struct stage *stage_new(const char *directory, GError **error);
void stage_free(struct stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stage_t, stage_free)

/* It lasts as long as the stage. */
const char *stage_path(struct stage *stage, const char *name, const char *ending);

/* Links one of our libraries into the stage, and gives it a log with this many zeros, up to 8.
 * Returns the link's path. A program that has given up its privileges can still use both. */
const char *stage_probe(struct stage *stage, const char *library, size_t log_bytes, GError **error);

struct family *stage_start(struct stage *stage, const struct cue *cue, GError **error);

/* Starts cksum on a pipe, so that an output of any length needs no room. */
struct family *stage_start_digest(struct stage *stage, GError **error);

/* Once all that wrote to it have ended. A new string, or NULL. */
char *stage_digest(struct stage *stage, struct family *digest);

/* Fails if the folder is full, since any of its files may then be cut short. */
bool stage_check_room(struct stage *stage, GError **error);

/* What hyperfine found. False if it did not get that far. */
bool stage_timing(struct stage *stage, const char *name, struct timing *timing);

/* The end of what a command wrote, on one line, as a new string. */
char *stage_last_words(struct stage *stage, const char *name);

#endif
