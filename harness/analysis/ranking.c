#include "analysis/ranking.h"

#include "analysis/measures.h"

static const struct result *result_on(const struct tested_workload *workload,
                                      const struct entrant *who)
{
    return find_result(workload, who->first->manager->label, who->first->heap);
}

const struct entrant *ranking_find(const struct ranking *ranking, const struct result *result)
{
    EACH (const struct entrant, entrant, ranking->entrants)
        if (entrant->first->manager == result->manager &&
            g_strcmp0(entrant->first->heap, result->heap) == 0)
            return entrant;
    return NULL;
}

double ranking_ratio_of(const struct ranking *ranking, const struct entrant *other)
{
    const struct entrant *entrant = ranking_find(ranking, other->first);
    return entrant && entrant->ranked && entrant->workloads == other->workloads
               ? entrant->ratio.value
               : NAN;
}

static void enrol(struct ranking *ranking, const struct tested_workload *workload)
{
    EACH (const struct result, result, workload->results)
        if (!ranking_find(ranking, result)) {
            struct entrant entrant = {.first = result, .to_winner = NO_ESTIMATE};
            g_ptr_array_add(ranking->entrants, g_memdup2(&entrant, sizeof entrant));
        }
}

/* The score is the geometric mean of the medians until `settle_scores`. */
static void score(const struct ranking *ranking, struct entrant *entrant, enum aim aim)
{
    g_autoptr(GArray) ratios = g_array_new(false, false, sizeof(struct estimate));
    double logs = 0;
    EACH (const struct tested_workload, workload, ranking->workloads) {
        const struct result *result = result_on(workload, entrant);
        if (!result || isnan(result->medians[aim].value))
            continue;
        entrant->workloads++;
        logs += log(fmax(result->medians[aim].value, 0));
        g_array_append_val(ratios, result->ratios[aim]);
    }
    entrant->ratio = geometric_mean((struct estimate *)ratios->data, ratios->len);
    entrant->ranked = entrant->workloads > 0 && entrant->workloads == ranking->workloads->len;
    entrant->score = entrant->ranked ? exp(logs / entrant->workloads) : NAN;
}

/* Ratios cancel the drift between rounds, so they decide if every ranked entrant has one. */
static void settle_scores(struct ranking *ranking)
{
    bool by_ratio = true;
    EACH (const struct entrant, entrant, ranking->entrants) {
        ranking->ranked += entrant->ranked;
        by_ratio &= !entrant->ranked || !isnan(entrant->ratio.value);
    }
    EACH (struct entrant, entrant, ranking->entrants)
        if (by_ratio && entrant->ranked)
            entrant->score = entrant->ratio.value;
}

static int by_rank(const void *left, const void *right)
{
    const struct entrant *a = *(struct entrant *const *)left, *b = *(struct entrant *const *)right;
    if (a->ranked != b->ranked)
        return b->ranked - a->ranked;
    return (a->score > b->score) - (a->score < b->score);
}

struct estimate ranking_ratio(const struct ranking *ranking, const struct entrant *entrant,
                              const struct entrant *reference, enum aim aim)
{
    g_autoptr(GArray) ratios = g_array_new(false, false, sizeof(struct estimate));
    EACH (const struct tested_workload, workload, ranking->workloads) {
        struct estimate ratio = result_ratio(result_on(workload, entrant),
                                             result_on(workload, reference), aim_measures[aim]);
        g_array_append_val(ratios, ratio);
    }
    return geometric_mean((struct estimate *)ratios->data, ratios->len);
}

static void sort(struct ranking *ranking)
{
    g_ptr_array_sort(ranking->entrants, by_rank);
}

static bool outlasted_baseline(const struct ranking *ranking, const struct entrant *entrant,
                               enum aim aim)
{
    EACH (const struct tested_workload, workload, ranking->workloads) {
        const struct result *result = result_on(workload, entrant);
        if (result->medians[aim].rounds > result->ratios[aim].rounds)
            return true;
    }
    return false;
}

/* A baseline that was far behind has stopped early, and ratios to it leave out the later rounds. */
static void rescore_against_leader(struct ranking *ranking, enum aim aim)
{
    const struct entrant *leader = ranking->ranked > 1 ? ranking->entrants->pdata[0] : NULL;
    if (!leader || isnan(leader->ratio.value) || !outlasted_baseline(ranking, leader, aim))
        return;
    double scale = leader->score;
    EACH (struct entrant, entrant, ranking->entrants) {
        double ratio = entrant->ranked ? ranking_ratio(ranking, entrant, leader, aim).value : NAN;
        entrant->score = isnan(ratio) ? entrant->score : scale * ratio;
    }
    sort(ranking);
}

/* Without an interval, an entrant is behind only if it lost every round by more than the margin. */
static void hold_against(const struct ranking *ranking, struct entrant *entrant,
                         const struct entrant *winner, enum aim aim)
{
    struct estimate gap = ranking_ratio(ranking, entrant, winner, aim);
    entrant->to_winner = gap;
    if (isnan(gap.value))
        entrant->tied = entrant->score <= winner->score * TIE_MARGIN;
    else
        entrant->tied = (isnan(gap.low) ? gap.least : gap.low) <= TIE_MARGIN;
}

static struct ranking *ranking_new(void)
{
    struct ranking ranking = {g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&ranking, sizeof ranking);
}

static struct ranking *rank(struct ranking *ranking, enum aim aim)
{
    EACH (struct entrant, entrant, ranking->entrants)
        score(ranking, entrant, aim);
    settle_scores(ranking);
    sort(ranking);
    rescore_against_leader(ranking, aim);
    EACH (struct entrant, entrant, ranking->entrants)
        if (entrant->ranked) {
            hold_against(ranking, entrant, ranking->entrants->pdata[0], aim);
            ranking->tied += entrant->tied;
        }
    return ranking;
}

struct ranking *rank_workload(const struct tested_workload *workload, enum aim aim)
{
    struct ranking *ranking = ranking_new();
    g_ptr_array_add(ranking->workloads, (void *)workload);
    enrol(ranking, workload);
    return rank(ranking, aim);
}

struct ranking *rank_overall(const struct results *results, enum aim aim)
{
    if (results->workloads->len == 1)
        return rank_workload(results->workloads->pdata[0], aim);
    struct ranking *ranking = ranking_new();
    EACH (struct tested_workload, workload, results->workloads) {
        enrol(ranking, workload);
        if (has_baseline(workload) && !isnan(workload->baseline->ratios[aim].value))
            g_ptr_array_add(ranking->workloads, workload);
    }
    return rank(ranking, aim);
}

void ranking_free(struct ranking *ranking)
{
    g_ptr_array_unref(ranking->workloads);
    g_ptr_array_unref(ranking->entrants);
    g_free(ranking);
}
