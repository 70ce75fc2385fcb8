/*
 * changes.h - how the results of one experiment differ from those of an earlier one.
 */
#ifndef ANALYSIS_CHANGES_H
#define ANALYSIS_CHANGES_H

#include "analysis/simulated.h"

enum {
    CHANGE_AIMS = AIM_FOOTPRINT + 1
}; /* the longest pause is too often the scheduler's */

/* Of one manager, at one heap size, on one workload. */
struct change {
    const struct result *old, *new;
    const struct result *reference; /* of the new results; NULL if times are taken as they are */
    struct estimate ratios[CHANGE_AIMS]; /* new over old */
    double simulated[SIMULATED_KINDS];   /* the same; NAN unless one simulator gave both */
};

/*
 * The changes of all that both have, but for workloads whose trace has changed. Times are compared
 * through a reference, a manager that is the same in both, so that a slower day cancels out.
 */
GArray *results_changes(const struct results *old, const struct results *new, bool use_reference);

/* The same workload in the other results; NULL if it is absent or its trace or command differs. */
const struct tested_workload *find_counterpart(const struct tested_workload *workload,
                                               const struct results *other);

/* It finished before and now does not, or it has begun to crash or to be wrong. */
bool change_is_failure(const struct change *change);

/* It is estimated to be worse by more than `limit` (1.05 for 5%), and its interval shows it to be
 * worse; a footprint with too few runs for an interval must be worse in every pair of runs. It must
 * also be up by over 32 KB, as a few pages come and go between experiments. The
 * reference's own time only tells of the day. */
bool change_exceeds(const struct change *change, enum aim aim, double limit);

/* A simulated count is up by more than `limit`. Misses must also be many beside the instructions,
 * since any rebuild moves some. */
bool change_exceeds_simulated(const struct change *change, enum simulated kind, double limit);

/* It still finishes, but its simulated instructions can no longer be held against the old. */
bool change_lost_simulated(const struct change *change);

/* It finishes in both, with neither an interval for its time nor simulated instructions. */
bool change_hides_speed(const struct change *change);

#endif
