#include "experiment/exec/control.h"

#include "experiment/progress.h"

enum {
    OUTPUT_PAIRS = 4 /* an output that varies by chance passes for a fault at most 1 time in 256 */
};

static bool check_still_works(const struct exec_run *control, GError **error)
{
    g_autoptr(exec_outcome_t) outcome = exec_run(control, error);
    return outcome && (outcome->status == RUN_OK ||
                       experiment_fail(error, EXPERIMENT_FAILED,
                                       "the command now fails with its own allocator too: %s",
                                       outcome->reason));
}

static bool prints(const struct exec_run *run, const char *output, bool *same, GError **error)
{
    g_autoptr(exec_outcome_t) outcome = exec_run(run, error);
    *same = outcome && g_strcmp0(outcome->output, output) == 0;
    return outcome != NULL;
}

static bool judge_output(struct trial *trial, const struct exec_run *run, struct exec_run *control,
                         struct exec_outcome *outcome, GError **error)
{
    bool steady = true, agrees = false;
    control->pass = PLAN_LATENCY;
    control->timeout_seconds *= 2;
    for (unsigned pair = 0; pair < OUTPUT_PAIRS && steady; pair++)
        if (!prints(control, trial->output, &steady, error) ||
            (steady && !agrees && !prints(run, trial->output, &agrees, error)))
            return false;
    if (!steady) {
        progress_note("The command's output varies from run to run, so it is not compared.");
        g_clear_pointer(&trial->output, g_free);
    } else if (agrees) {
        progress_note("Under %s the output was different in one run, but not in each.",
                      run->contender->manager->pick->label);
        json_object_set_new(outcome->measured, "output_differed", json_true());
    } else {
        outcome->status = RUN_WRONG;
        outcome->reason = g_strdup("the command prints something else than with its own "
                                   "allocator; --any-output allows that");
    }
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
                  : judge_output(trial, run, &control, outcome, error);
}
