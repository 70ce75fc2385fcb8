#include "experiment/exec/trial.h"

#include "experiment/files.h"
#include "experiment/installed.h"
#include "experiment/progress.h"
#include "experiment/text.h"
#include "trace/record/preloadable.h"

#include <math.h>
#include <sys/stat.h>

#define SHORT_SECONDS 0.05

enum {
    MOST_MISSED_NAMED = 5
};

static bool refuse(const char *program, const char *why, GError **error)
{
    return experiment_fail(error, EXPERIMENT_FAILED,
                           "%s ignores the preload, so no allocator can be compared on it: %s",
                           program, why);
}

bool trial_check_proof(const struct proof *proof, const char *library, GError **error)
{
    if (!proof->main[PROOF_COMMAND])
        return refuse("the command", "it never loaded our library", error);
    for (enum proof_role role = 0; role < PROOF_ROLES; role++) {
        g_autofree char *why = proof_why_missed(proof->main[role], library);
        if (why)
            return refuse(proof->main[role]->program, why, error);
    }
    return true;
}

/* Notes. */

G_GNUC_PRINTF(2, 3) static void add_note(struct trial *trial, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_append(&trial->notes, note);
}

static void note_missed(struct trial *trial, const struct proof *proof)
{
    unsigned missed = 0;
    for (unsigned i = 0; i < proof->served->len; i++) {
        const struct served *served = proof->served->pdata[i];
        g_autofree char *why = proof_why_missed(served, NULL);
        if (why && missed++ < MOST_MISSED_NAMED)
            add_note(trial, "%s ignores the preload, and is the same under every manager: %s.",
                     served->program, why);
    }
    if (missed > MOST_MISSED_NAMED)
        add_note(trial, "So do %u more programs.", missed - MOST_MISSED_NAMED);
}

/* One that is linked in under other names leaves `malloc` to the preload, and never calls it. */
static void note_built_in(struct trial *trial, const char *program)
{
    for (const char *const *name = installed_names(); *name; name++) {
        g_autofree char *mark = installed_key(*name, "mark");
        if (mark && file_holds(program, mark))
            add_note(trial,
                     "%s brings its own allocator: it has a copy of %s built in. No preload "
                     "reaches what it allocates from that.",
                     program, *name);
    }
}

static void note_own_allocator(struct trial *trial, const struct served *main)
{
    const char *preload = g_getenv("LD_PRELOAD");
    if (preload && *preload)
        add_note(trial, "Your LD_PRELOAD (%s) applies only to the present allocator.", preload);
    else if (trial->own_library &&
             g_strcmp0(contender_name_of(main->of_malloc), CONTENDER_C_LIBRARY) != 0)
        add_note(trial,
                 "%s brings its own allocator: it links %s. Under a preload it is a hybrid, as "
                 "calls to that library's other functions still go there.",
                 main->program, main->of_malloc);
    note_built_in(trial, main->program);
}

static struct trial *trial_new(const struct exec_outcome *outcome, bool as_it_stands)
{
    const struct served *main = outcome->proof->main[PROOF_LARGEST];
    struct trial *trial = g_new(struct trial, 1);
    *trial =
        (struct trial){.seconds = (double)outcome->elapsed_ns / 1e9, .notes = g_new0(char *, 1)};
    if (as_it_stands) {
        trial->own_library = g_strdup(main->of_malloc);
        trial->output = g_strdup(outcome->output);
    }
    if (as_it_stands && same_file(main->of_new, main->of_malloc) &&
        !same_file(main->cxx_library, main->program))
        trial->cxx_library = g_strdup(main->cxx_library);
    note_own_allocator(trial, main);
    note_missed(trial, outcome->proof);
    if (outcome->missed_memory)
        add_note(trial, "Memory is not measured, as only root may look at one of its processes.");
    else if (trial->seconds < SHORT_SECONDS)
        add_note(trial, "The command is so short that its time is mostly start-up, and its peak "
                        "memory may fall between two samples. Give it more work.");
    return trial;
}

void trial_free(struct trial *trial)
{
    g_free(trial->own_library);
    g_free(trial->cxx_library);
    g_free(trial->output);
    g_strfreev(trial->inputs);
    g_strfreev(trial->notes);
    g_free(trial);
}

/* Running. */

static struct exec_outcome *try(const struct exec_plan *plan, const struct contender *contender,
                                GError **error)
{
    return exec_run(&(struct exec_run){plan, contender, PLAN_MEMORY, plan->common.timeout_seconds,
                                       .skips_idle = true, .digests_output = true},
                    error);
}

/* A program may crash on its own allocator and on no other. */
static struct exec_outcome *try_managers(const struct exec_plan *plan)
{
    g_autoptr(GPtrArray) contenders =
        contenders_resolve((const char *const *)plan->common.managers, NULL, NULL);
    for (unsigned i = 0; contenders && i < contenders->len; i++) {
        const struct contender *contender = contenders->pdata[i];
        g_autoptr(exec_outcome_t) outcome = contender->unfit ? NULL : try(plan, contender, NULL);
        if (outcome && outcome->status == RUN_OK)
            return g_steal_pointer(&outcome);
    }
    return NULL;
}

static bool check_program(const struct exec_plan *plan, GError **error)
{
    g_autofree char *program = exec_plan_program(plan);
    const char *why = why_not_preloadable(program);
    return !why || refuse(program, why, error);
}

static struct trial *run_first(const struct exec_plan *plan, GError **error)
{
    g_autoptr(contender_t) present = contender_as_it_stands();
    progress_waiting("a first run of %s", plan->command[0]);
    g_autoptr(exec_outcome_t) first = check_program(plan, error) ? try(plan, present, error) : NULL;
    if (!first)
        return NULL;
    g_autoptr(exec_outcome_t) other = first->status == RUN_CRASHED ? try_managers(plan) : NULL;
    const struct exec_outcome *outcome = other ? other : first;
    progress_end();
    if (outcome->status == RUN_OK)
        return trial_check_proof(outcome->proof, NULL, error) ? trial_new(outcome, !other) : NULL;
    g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_FAILED,
                "the first run failed, with the program's own allocator: %s", first->reason);
    return NULL;
}

/* "CHANGE-TIME PATH" for each argument that names a plain file. */
static GStrv stamp_arguments(const struct exec_plan *plan)
{
    g_autoptr(GStrvBuilder) stamps = g_strv_builder_new();
    for (char **word = plan->command + 1; *word; word++) {
        g_autofree char *path = argument_absolute(*word, plan->directory);
        struct stat file;
        if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
            continue;
        g_autofree char *stamp = g_strdup_printf("%lld.%ld %s", (long long)file.st_ctim.tv_sec,
                                                 file.st_ctim.tv_nsec, path);
        g_strv_builder_add(stamps, stamp);
    }
    return g_strv_builder_end(stamps);
}

struct trial *trial_run(const struct exec_plan *plan, GError **error)
{
    g_auto(GStrv) before = stamp_arguments(plan);
    struct trial *trial = run_first(plan, error);
    if (!trial)
        return NULL;
    g_auto(GStrv) after = stamp_arguments(plan);
    trial->inputs = g_new0(char *, 1);
    for (char **stamp = after; *stamp; stamp++)
        if (g_strv_contains((const char *const *)before, *stamp))
            text_append(&trial->inputs, strchr(*stamp, ' ') + 1);
    return trial;
}

double trial_timeout_seconds(const struct trial *trial, const struct exec_plan *plan)
{
    double given_seconds = plan->common.timeout_seconds;
    return given_seconds > 0 ? given_seconds : ceil(30 + 10 * trial->seconds);
}
