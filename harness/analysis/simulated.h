/*
 * simulated.h - the counts that valgrind's simulator gave. They have a pass and names of their own,
 * so nothing can take one for a hardware count.
 */
#ifndef ANALYSIS_SIMULATED_H
#define ANALYSIS_SIMULATED_H

#include "analysis/results.h"

enum simulated {
    SIMULATED_INSTRUCTIONS,
    SIMULATED_L1_MISSES,
    SIMULATED_CACHE_MISSES,
    SIMULATED_BRANCH_MISSES,
    SIMULATED_KINDS,
};

extern const struct simulated_name {
    const char *key, *title;
} simulated_names[SIMULATED_KINDS];

/* The median of the runs. NAN unless there are at least two, and all agree within 1%. */
double simulated_count(const struct result *result, enum simulated kind);

/* Whether there are runs, and they do not agree. */
bool simulated_is_unsteady(const struct result *result, enum simulated kind);

/* Why the manager could not be simulated; NULL if it could, or was not to be. */
const char *simulated_failure(const struct result *result);

/* The simulator's version and caches; NULL without runs. */
const char *simulated_by(const struct result *result);

#endif
