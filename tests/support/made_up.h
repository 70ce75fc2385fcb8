/*
 * made_up.h - experiment folders whose truth is known, since no run was made.
 */
#ifndef SUPPORT_MADE_UP_H
#define SUPPORT_MADE_UP_H

#include "support/testing.h"

#include <jansson.h>
#include <stdbool.h>

/* One manager on one workload. What is 0 or NULL is left out of the samples. */
struct truth {
    const char *workload, *manager;
    double time_ns;
    double footprint_bytes, pause_ns;
    const char *heap;            /* such as "3x"; makes the manager a collector */
    double found_heap;           /* for a heap of "min", in times the live bytes */
    const char *status, *reason; /* of a last run, after the good ones */
    double noise;                /* the standard deviation of the log of a round's time */
    unsigned rounds;             /* 0 for 12 */
    /* JSON objects, with ' for ", whose keys go into the records. */
    const char *of_manager, *of_workload, *of_time_runs, *of_latency_runs, *of_memory_runs,
        *of_simulated_runs;
    double simulated[2]; /* the instructions of each simulated run */
};

enum {
    MADE_UP_OPS = 1000000,
    MADE_UP_LIVE_BYTES = 1 << 20,
};

/* Writes a folder in the scratch folder and returns its path. The first manager is the baseline,
 * one named "floor" is the floor, and the truths end with one that has no workload. `of_experiment`
 * may be NULL. */
const char *make_up(const char *name, const char *of_experiment, const struct truth *truths);
#define MAKE_UP(name, ...) make_up(name, NULL, (const struct truth[]){__VA_ARGS__, {NULL}})

/* To nine digits. Unlike cmocka's own, it compares doubles, and fails on NAN. */
#define assert_near(actual, expected) check_near((actual), (expected), __FILE__, __LINE__)
void check_near(double actual, double expected, const char *file, int line);

/* A draw from the standard normal distribution. */
double normal_draw(GRand *random);

#endif
