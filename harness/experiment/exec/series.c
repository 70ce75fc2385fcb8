#include "experiment/exec/series.h"

#include "experiment/exec/control.h"
#include "experiment/exec/heading.h"
#include "experiment/folder.h"
#include "experiment/installed.h"
#include "experiment/progress.h"
#include "experiment/stopping.h"
#include "experiment/text.h"

static const enum plan_pass passes[] = {PLAN_TIME, PLAN_MEMORY, PLAN_LATENCY};

/* The plan. */

bool series_check(const struct exec_plan *plan, const char *file, GError **error)
{
    g_autofree char *any_library = installed_find(CONTENDER_C_LIBRARY);
    g_autoptr(GPtrArray) contenders =
        contenders_resolve((const char *const *)plan->common.managers, any_library, error);
    const char *folder = plan->common.output;
    if (!contenders)
        return false;
    if (!folder || plan->common.dry_run)
        return true;
    return file && folder_holds(folder, file) ? folder_check_no_results(folder, error)
                                              : folder_check_unused(folder, error);
}

static void fill_in_managers(struct plan *plan, const char *own_library)
{
    g_auto(GStrv) installed = installed_present(), names = g_new0(char *, 1);
    text_append(&names, CONTENDER_PRESENT);
    for (char **name = installed; *name; name++)
        if (g_strcmp0(*name, contender_name_of(own_library)) != 0)
            text_append(&names, *name);
    g_autofree char *joined = g_strjoinv(",", names);
    text_append(&plan->managers, joined);
}

struct series *series_new(struct exec_plan *plan, struct trial *trial, GError **error)
{
    struct plan *common = &plan->common;
    if (!*common->managers)
        fill_in_managers(common, trial->own_library);
    g_autoptr(GPtrArray) contenders =
        contenders_resolve((const char *const *)common->managers, trial->own_library, error);
    if (!contenders)
        return NULL;
    for (unsigned i = 0; trial->cxx_library && i < contenders->len; i++)
        if (!contender_regain_new(contenders->pdata[i], trial->cxx_library, error))
            return NULL;
    if (plan->aim && !((struct contender *)contenders->pdata[0])->present) {
        g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_WRONG_CALL,
                    "with --for, the first manager must be \"" CONTENDER_PRESENT "\"");
        return NULL;
    }
    struct series *series = g_new(struct series, 1);
    *series = (struct series){plan, trial, g_steal_pointer(&contenders)};
    return series;
}

void series_free(struct series *series)
{
    g_ptr_array_unref(series->contenders);
    g_free(series);
}

/* The runs that are owed. */

struct runner {
    const struct contender *contender;
    bool failed, has_lost;
    unsigned runs[PLAN_PASSES];
    struct pace pace;
};

struct going {
    const struct series *series;
    struct runner *runners;
    unsigned count;
    unsigned rounds; /* of the time pass; a guess until the stopping rule has had its look */
    struct samples *samples;
    double spent_seconds;
};

/* What the rule would give if every manager were as quick as the trial. */
static unsigned likely_rounds(const struct series *series)
{
    struct pace pace = {0};
    pace_add(&pace, series->trial->seconds * 1e9,
             series->trial->seconds * 1e9 * series->contenders->len);
    return stopping_decide((struct pace *[]){&pace}, 1, NULL);
}

static unsigned runs_of(const struct plan *plan, unsigned rounds, const struct pace *pace,
                        enum plan_pass pass)
{
    if (plan->omitted_passes >> pass & 1)
        return 0;
    if (pass == PLAN_TIME)
        return plan->rounds ? plan->rounds : stopping_rounds(pace, rounds);
    return plan->repeats ? plan->repeats : stopping_repeats(pace, rounds);
}

static unsigned runs_owed(const struct going *going, const struct runner *runner,
                          enum plan_pass pass)
{
    unsigned runs = runs_of(&going->series->plan->common, going->rounds, &runner->pace, pass);
    return runner->failed || (runner->has_lost && pass == PLAN_MEMORY)
               ? 0
               : runs - MIN(runs, runner->runs[pass]);
}

static double idle_seconds(const struct series *series, enum plan_pass pass)
{
    return pass == PLAN_MEMORY && series->plan->load ? series->plan->idle_seconds : 0;
}

static double seconds_left(const struct going *going)
{
    double seconds = 0;
    for (const struct runner *runner = going->runners; runner < going->runners + going->count;
         runner++) {
        double run_seconds = runner->pace.runs ? runner->pace.elapsed_ns / runner->pace.runs / 1e9
                                               : going->series->trial->seconds;
        for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
            seconds += runs_owed(going, runner, passes[i]) *
                       (run_seconds + idle_seconds(going->series, passes[i]));
    }
    return seconds;
}

/* The caller frees `runners`. */
static struct going going_of(const struct series *series)
{
    unsigned count = series->contenders->len, rounds = series->plan->common.rounds;
    struct going going = {series, g_new0(struct runner, count), count,
                          rounds ? rounds : likely_rounds(series)};
    for (unsigned i = 0; i < count; i++)
        going.runners[i].contender = series->contenders->pdata[i];
    return going;
}

char *series_forecast(const struct series *series)
{
    struct going going = going_of(series);
    unsigned runs = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
        runs += runs_owed(&going, going.runners, passes[i]);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Running the command up to %u times under each of", runs);
    for (unsigned i = 0; i < series->contenders->len; i++)
        g_string_append_printf(
            text, "%s %s", i ? "," : "",
            ((struct contender *)series->contenders->pdata[i])->manager->pick->label);
    g_autofree char *duration = text_duration(seconds_left(&going));
    g_free(going.runners);
    g_string_append_printf(text, ". Estimated time: about %s.", duration);
    return g_string_free(text, false);
}

/* The runs. */

static bool measure(const struct series *series, const struct contender *contender,
                    enum plan_pass pass, json_t *record, GError **error)
{
    struct exec_run run = {series->plan, contender, pass,
                           trial_timeout_seconds(series->trial, series->plan),
                           .digests_output = pass == PLAN_MEMORY && series->trial->output};
    g_autoptr(exec_outcome_t) outcome = exec_run(&run, error);
    if (!outcome ||
        (outcome->proof && outcome->status == RUN_OK &&
         !trial_check_proof(outcome->proof, contender->libraries[0], error)) ||
        !control_judge(series->trial, &run, outcome, error))
        return false;
    text_set(record, "status", run_status_names[outcome->status]);
    text_set(record, "reason", outcome->reason);
    json_object_set_new(record, "elapsed_ns", json_integer((json_int_t)outcome->elapsed_ns));
    if (outcome->status == RUN_OK)
        json_object_update(record, outcome->measured);
    else
        progress_note("%s: %s in the %s pass: %s", contender->manager->pick->label,
                      run_status_names[outcome->status], plan_pass_names[pass], outcome->reason);
    return true;
}

static const struct sample *perform(const struct going *going, const struct runner *runner,
                                    enum plan_pass pass, GError **error)
{
    const struct contender *contender = runner->contender;
    const char *label = contender->manager->pick->label;
    unsigned round = runner->runs[pass] + 1;
    json_auto_t *record = json_pack("{ss so ss ss si}", "record", "run", "workload",
                                    heading_label(going->series->plan), "manager", label, "pass",
                                    plan_pass_names[pass], "round", round);
    const struct sample *sample = samples_find(going->samples, record);
    if (sample)
        return sample;
    if (progress_due())
        progress_show(going->spent_seconds, seconds_left(going), "%s %u/%u, %s",
                      plan_pass_names[pass], round, round - 1 + runs_owed(going, runner, pass),
                      label);
    if (contender->unfit) {
        text_set(record, "status", run_status_names[RUN_SKIPPED]);
        text_set(record, "reason", contender->unfit);
    } else if (!measure(going->series, contender, pass, record, error)) {
        return NULL;
    }
    return samples_add(going->samples, record, error);
}

static GPtrArray *shuffled_runners(const struct going *going, enum plan_pass pass)
{
    GPtrArray *order = g_ptr_array_new();
    for (unsigned i = 0; i < going->count; i++)
        if (runs_owed(going, &going->runners[i], pass))
            g_ptr_array_insert(order, g_random_int_range(0, (int)order->len + 1),
                               &going->runners[i]);
    return order;
}

static bool run_round(struct going *going, const GPtrArray *order, enum plan_pass pass,
                      GError **error)
{
    for (unsigned i = 0; i < order->len; i++) {
        struct runner *runner = order->pdata[i];
        const struct sample *sample = perform(going, runner, pass, error);
        if (!sample)
            return false;
        runner->runs[pass]++;
        runner->failed = sample->status != RUN_OK;
        if (pass == PLAN_TIME && !runner->failed)
            pace_add(&runner->pace, (double)sample->time_ns, (double)sample->elapsed_ns);
        going->spent_seconds +=
            (double)sample->elapsed_ns / 1e9 + idle_seconds(going->series, pass);
    }
    return true;
}

static void apply_stopping_rule(struct going *going)
{
    g_autoptr(GPtrArray) paces = g_ptr_array_new();
    for (unsigned i = 0; i < going->count; i++)
        if (!going->runners[i].failed)
            g_ptr_array_add(paces, &going->runners[i].pace);
    going->rounds = stopping_decide((struct pace **)paces->pdata, paces->len,
                                    going->runners->failed ? NULL : &going->runners->pace);
}

static bool run_pass(struct going *going, enum plan_pass pass, unsigned most_rounds, GError **error)
{
    for (unsigned round = 1; round <= most_rounds; round++) {
        g_autoptr(GPtrArray) order = shuffled_runners(going, pass);
        if (!order->len)
            break;
        if (!run_round(going, order, pass, error))
            return false;
        if (pass == PLAN_TIME && round == STOPPING_ROUND && !going->series->plan->common.rounds)
            apply_stopping_rule(going);
    }
    return true;
}

/* Returns the winner, or NULL if there is none to pick. */
static const struct runner *excuse_losers(struct going *going)
{
    const struct series *series = going->series;
    if (!series->pick_winner || series->plan->decisive != PLAN_TIME || series->plan->common.repeats)
        return NULL;
    unsigned winner = series->pick_winner(series);
    for (unsigned i = 0; i < going->count; i++)
        going->runners[i].has_lost = i ? i != winner : !winner;
    return winner && !going->runners[winner].failed ? &going->runners[winner] : NULL;
}

/* If the winner fails in them, the next takes its place. */
static bool run_other_passes(struct going *going, GError **error)
{
    const struct runner *winner;
    do {
        winner = excuse_losers(going);
        for (size_t i = 0; i < G_N_ELEMENTS(passes); i++)
            if (!run_pass(going, passes[i], UINT_MAX, error))
                return false;
    } while (winner && winner->failed);
    return true;
}

static bool run_passes(const struct series *series, struct samples *samples, GError **error)
{
    struct going going = going_of(series);
    going.samples = samples;
    bool done = run_pass(&going, PLAN_MEMORY, 1, error) &&
                run_pass(&going, series->plan->decisive, UINT_MAX, error) &&
                run_other_passes(&going, error);
    g_free(going.runners);
    return done;
}

bool series_run(struct series *series, const char *const *command, GError **error)
{
    struct plan *plan = &series->plan->common;
    plan->output = plan->output ? plan->output : folder_fresh_name();
    g_autofree char *text = exec_plan_text(series->plan);
    g_autoptr(samples_t) samples = folder_open(plan->output, text, false, error);
    if (!samples || !heading_declare(series, samples, text, command, error))
        return false;
    if (samples_run_count(samples))
        progress_note("Continuing after the %u runs in %s.", samples_run_count(samples),
                      plan->output);
    return run_passes(series, samples, error) &&
           samples_declare(samples, json_pack("{ss}", "record", "end"), error);
}
