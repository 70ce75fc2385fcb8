/*
 * pick.h - one manager or workload as the user picked it, with one value for each setting.
 */
#ifndef EXPERIMENT_PICK_H
#define EXPERIMENT_PICK_H

#include "experiment/error.h"

#include <jansson.h>

struct pick {
    char *name;        /* a known name, or the last part of the path */
    char *path;        /* absolute; NULL for a known name */
    char *given_label; /* from label=; may be NULL */
    GStrv settings;    /* "name=value" */
    GStrv environment; /* "NAME=value" */
    GStrv swept;       /* those of `settings` that a sweep has set */

    /* Set by picks_realize. */
    char *label;
    char *family; /* the label without the last swept setting */
};

struct pick *pick_new(const char *name, const char *path);
struct pick *pick_copy(const struct pick *pick);
void pick_free(struct pick *pick);

/* A setting in capitals is an environment variable. */
bool pick_is_variable(const char *name);
void pick_set(struct pick *pick, const char *name, const char *value, bool swept);

/* Whether they differ in nothing, not even in a sweep's values. */
bool picks_equal(const struct pick *a, const struct pick *b);

typedef void *pick_realizer(const struct pick *pick, GError **error);

/* Gives each pick a label of its own: its name, and as much more as tells it from the others. Then
 * returns what `realize` makes of each. Passes a NULL `picks` on. */
GPtrArray *picks_realize(GPtrArray *picks, pick_realizer *realize, GDestroyNotify destroy,
                         GError **error);

/* Adds `name`, `settings` and `sweep` to a record of the samples file. */
void pick_describe(const struct pick *pick, json_t *record);

#endif
