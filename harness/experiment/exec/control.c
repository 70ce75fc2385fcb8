#include "experiment/exec/control.h"

#include "experiment/progress.h"

enum {
    OUTPUT_CONTROLS = 4
};

static bool check_still_works(const struct exec_run *control, GError **error)
{
    g_autoptr(exec_outcome_t) outcome = exec_run(control, error);
    return outcome && (outcome->status == RUN_OK ||
                       experiment_fail(error, EXPERIMENT_FAILED,
                                       "the command now fails with its own allocator too: %s",
                                       outcome->reason));
}

static bool run_controls(struct trial *trial, struct exec_run *control, GError **error)
{
    control->pass = PLAN_LATENCY;
    control->timeout_seconds *= 2;
    for (; trial->output && trial->steady_controls < OUTPUT_CONTROLS; trial->steady_controls++) {
        g_autoptr(exec_outcome_t) outcome = exec_run(control, error);
        if (!outcome)
            return false;
        if (g_strcmp0(outcome->output, trial->output) != 0) {
            progress_note("The command's output varies from run to run, so it is not compared.");
            g_clear_pointer(&trial->output, g_free);
        }
    }
    return true;
}

static bool judge_output(struct trial *trial, struct exec_run *control,
                         struct exec_outcome *outcome, GError **error)
{
    if (!run_controls(trial, control, error))
        return false;
    if (trial->output)
        json_object_set_new(outcome->measured, "output_differed", json_true());
    return true;
}

bool control_judge(struct trial *trial, const struct exec_run *run, struct exec_outcome *outcome,
                   GError **error)
{
    bool failed = outcome->status != RUN_OK;
    bool differs = trial->output && outcome->output && !g_str_equal(trial->output, outcome->output);
    if (!trial->own_library || !(failed || differs))
        return true;
    g_autoptr(contender_t) present = contender_as_it_stands();
    struct exec_run control = *run;
    control.contender = present;
    control.skips_idle = true;
    return failed ? check_still_works(&control, error)
                  : judge_output(trial, &control, outcome, error);
}
