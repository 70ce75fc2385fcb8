/*
 * shelf.h - names finished traces: the busiest gets the path that the user gave, and the others go
 * into a new folder beside it.
 */
#ifndef TRACE_RECORD_SHELF_H
#define TRACE_RECORD_SHELF_H

#include "trace/record/program.h"
#include "trace/record/record.h"

enum {
    LAUNCHER_CALLS = 100000 /* a program with fewer may only be there to start another */
};

struct shelf {
    const struct record_request *request;
    struct program *busiest; /* so far; its trace has no name yet */
    char *folder;
    GPtrArray *processes;
    GError **error;
};

/* Once `*error` is set, by the shelf or another, no more traces are kept. */
void shelf_start(struct shelf *shelf, const struct record_request *request, GError **error);

/* Takes the program over. */
void shelf_add(struct shelf *shelf, struct program *program);

/* The struct recorded_process of each trace, the busiest first. */
GPtrArray *shelf_end(struct shelf *shelf);

#endif
