#include "analysis/simulated.h"

#include "analysis/measures.h"

#define MOST_SPREAD 1.01

const struct simulated_name simulated_names[] = {
    {"simulated_instructions", "instructions"},
    {"simulated_l1_misses", "L1 misses"},
    {"simulated_cache_misses", "cache misses"},
    {"simulated_branch_misses", "branch misses"},
};

static struct estimate runs_of(const struct result *result, enum simulated kind)
{
    return result_estimate(result, (struct measure){PASS_SIMULATED, simulated_names[kind].key});
}

bool simulated_is_unsteady(const struct result *result, enum simulated kind)
{
    struct estimate count = runs_of(result, kind);
    return count.most > MOST_SPREAD * count.least;
}

double simulated_count(const struct result *result, enum simulated kind)
{
    struct estimate count = runs_of(result, kind);
    bool sound = count.rounds > 1 && !simulated_is_unsteady(result, kind);
    return sound && !simulated_failure(result) ? count.value : NAN;
}

const char *simulated_failure(const struct result *result)
{
    EACH (const struct run, run, result->runs[PASS_SIMULATED])
        if (string_at(run->record, "reason"))
            return string_at(run->record, "reason");
    return NULL;
}

const char *simulated_by(const struct result *result)
{
    const GPtrArray *runs = result->runs[PASS_SIMULATED];
    return runs->len ? string_at(((struct run *)runs->pdata[0])->record, "simulator") : NULL;
}
