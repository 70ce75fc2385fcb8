#include "analysis/changes.h"

#include "analysis/measures.h"

#define BYTES_THAT_MATTER (32 << 10)

/* For each instruction: about 1% of the cycles, at 10 for a cheap miss and 100 for a dear one. */
static const double rise_that_matters[SIMULATED_KINDS] = {
    [SIMULATED_L1_MISSES] = 1e-3,
    [SIMULATED_CACHE_MISSES] = 1e-4,
    [SIMULATED_BRANCH_MISSES] = 1e-3,
};

const struct tested_workload *find_counterpart(const struct tested_workload *workload,
                                               const struct results *other)
{
    const struct tested_workload *found =
        g_hash_table_lookup(other->workloads_by_label, workload->label);
    /* A command's program may be rebuilt: that is the change to be judged. */
    bool inputs_known = found && json_object_get(found->record, "inputs_hash") &&
                        json_object_get(workload->record, "inputs_hash");
    const char *const identity[] = {inputs_known ? "inputs_hash" : "hash", "command", "load"};
    for (size_t i = 0; found && i < G_N_ELEMENTS(identity); i++)
        if (records_differ(found->record, workload->record, identity[i]))
            return NULL;
    return found;
}

static const struct result *same_in(const struct tested_workload *workload,
                                    const struct result *result)
{
    return result ? find_result(workload, result->manager->label, result->heap) : NULL;
}

static bool can_be_reference(const struct tested_workload *old, const struct result *result)
{
    const struct result *before = same_in(old, result);
    return before && result->medians[AIM_TIME].value > 0 && before->medians[AIM_TIME].value > 0 &&
           !records_differ(before->manager->record, result->manager->record, "build_id") &&
           !records_differ(before->manager->record, result->manager->record, "settings");
}

/* The baseline, unless that is what changed. A manager cannot be its own and only reference, and
 * a rebuilt program moves every manager. */
static const struct result *choose_reference(const struct tested_workload *old,
                                             const struct tested_workload *new)
{
    const struct result *reference = can_be_reference(old, new->baseline) ? new->baseline : NULL;
    unsigned common = 0;
    EACH (const struct result, result, new->results) {
        common += same_in(old, result) != NULL;
        if (!reference && can_be_reference(old, result))
            reference = result;
    }
    return common > 1 && !records_differ(old->record, new->record, "hash") ? reference : NULL;
}

static struct estimate change_ratio(const struct change *change, enum aim aim)
{
    const struct result *reference =
        aim == AIM_TIME && change->reference != change->new ? change->reference : NULL;
    g_autoptr(GArray) new = result_logs(change->new, reference, aim_measures[aim]);
    g_autoptr(GArray) old =
        result_logs(change->old, same_in(change->old->workload, reference), aim_measures[aim]);
    return unpaired_ratio((double *)new->data, new->len, (double *)old->data, old->len);
}

/* Counts that are both 0 have not changed. */
static double simulated_ratio(const struct change *change, enum simulated kind)
{
    double old = simulated_count(change->old, kind), new = simulated_count(change->new, kind);
    if (g_strcmp0(simulated_by(change->old), simulated_by(change->new)) != 0)
        return NAN;
    return new == old ? 1 : new / old;
}

GArray *results_changes(const struct results *old, const struct results *new, bool use_reference)
{
    GArray *changes = g_array_new(false, false, sizeof(struct change));
    EACH (const struct tested_workload, workload, new->workloads) {
        const struct tested_workload *before = find_counterpart(workload, old);
        if (!before)
            continue;
        const struct result *reference = use_reference ? choose_reference(before, workload) : NULL;
        EACH (const struct result, result, workload->results) {
            struct change change = {same_in(before, result), result, reference};
            if (!change.old)
                continue;
            for (unsigned aim = 0; aim < CHANGE_AIMS; aim++)
                change.ratios[aim] = change_ratio(&change, aim);
            for (enum simulated kind = 0; kind < SIMULATED_KINDS; kind++)
                change.simulated[kind] = simulated_ratio(&change, kind);
            g_array_append_val(changes, change);
        }
    }
    return changes;
}

bool change_is_failure(const struct change *change)
{
    enum status old = change->old->status, new = change->new->status;
    return new > old && (old == STATUS_OK || new >= STATUS_CRASHED);
}

bool change_exceeds(const struct change *change, enum aim aim, double limit)
{
    struct estimate ratio = change->ratios[aim];
    if (aim == AIM_FOOTPRINT &&
        change->new->medians[aim].value - change->old->medians[aim].value <= BYTES_THAT_MATTER)
        return false;
    double low = aim == AIM_FOOTPRINT && isnan(ratio.low) ? ratio.least : ratio.low;
    return !(aim == AIM_TIME && change->reference == change->new) && ratio.value > limit &&
           low > fmin(limit, TIE_MARGIN);
}

bool change_exceeds_simulated(const struct change *change, enum simulated kind, double limit)
{
    double more = simulated_count(change->new, kind) - simulated_count(change->old, kind);
    return change->simulated[kind] > limit &&
           more > rise_that_matters[kind] * simulated_count(change->old, SIMULATED_INSTRUCTIONS);
}

bool change_lost_simulated(const struct change *change)
{
    return !isnan(simulated_count(change->old, SIMULATED_INSTRUCTIONS)) &&
           simulated_by(change->new) && isnan(change->simulated[SIMULATED_INSTRUCTIONS]);
}

bool change_hides_speed(const struct change *change)
{
    return change->old->status == STATUS_OK &&
           change->new->status == STATUS_OK &&isnan(change->ratios[AIM_TIME].high) &&
           isnan(change->simulated[SIMULATED_INSTRUCTIONS]);
}
