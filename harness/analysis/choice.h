/*
 * choice.h - which candidates deserve real runs, and which of those to recommend.
 */
#ifndef ANALYSIS_CHOICE_H
#define ANALYSIS_CHOICE_H

#include "analysis/measures.h"

enum quantity {
    QUANTITY_TIME,
    QUANTITY_BYTES,
    QUANTITY_FIGURE,
};

/* Something that real runs are compared by. */
struct yardstick {
    const char *name; /* "peak memory" */
    struct measure measure;
    enum quantity quantity;
    bool more_is_better;
};

/* The aim that --for names; AIM_TIME for NULL. */
enum aim choice_aim(const char *word);

/* By the figure's name: "latency" in it, or a percentile such as "p99". */
bool choice_is_latency(const char *figure);

/* Every struct yardstick whose direction is known; the first is the one for the aim. The user's own
 * figure for throughput or latency goes before what heapmark measures. */
GArray *choice_yardsticks(const struct results *real, enum aim aim);

/* The ratio to the baseline, turned so that less is better. */
struct estimate choice_cost(const struct result *result, const struct yardstick *yardstick);

/* The result other than the baseline that costs least, shown or not; NULL if none has the measure.
 */
const struct result *choice_leader(const struct tested_workload *real,
                                   const struct yardstick *yardstick);

/* The leader for the aim, if its gain is shown; else NULL. */
const struct result *choice_winner(const struct results *real, enum aim aim);

/* At most `count` results of a replay, best first, without the baseline. Replay misses some
 * effects, so each library gets a place before any gets two. Settings must gain 3% to be worth
 * having. */
GPtrArray *choice_shortlist(const struct tested_workload *replay, enum aim aim, unsigned count);

/* The real ratio to the baseline, were the difference that replay found the only one. */
double choice_expected_ratio(const struct result *replayed, const struct result *real,
                             enum aim aim);

#endif
