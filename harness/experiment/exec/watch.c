#include "experiment/exec/watch.h"

#include "experiment/exec/figures.h"
#include "experiment/interrupt.h"
#include "experiment/text.h"
#include "preload/witness/witness.h"

#include <sys/stat.h>
#include <sys/wait.h>

enum {
    QUIET_TICK_US = 100000,
    SIGNALLED = 128,
};

bool watch_conclude(struct watch *watch, enum run_status status, const char *cue,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *words = cue ? stage_last_words(watch->stage, cue) : NULL;
    g_free(watch->outcome->reason);
    watch->outcome->status = status;
    watch->outcome->reason = g_strjoin(": ", what, words && *words ? words : NULL, NULL);
    return false;
}

bool watch_conclude_exit(struct watch *watch, const char *cue, const char *who, int exit_status)
{
    const char *signal = exit_status > SIGNALLED ? sigabbrev_np(exit_status - SIGNALLED) : NULL;
    if (signal)
        return watch_conclude(watch, RUN_CRASHED, cue, "%s ended with status %d (SIG%s)", who,
                              exit_status, signal);
    return watch_conclude(watch, RUN_CRASHED, cue, "%s ended with status %d", who, exit_status);
}

static int exit_status_of(const struct family *family)
{
    int status = family->end.wait_status;
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

void watch_set(struct watch *watch, const char *key, uint64_t value)
{
    json_object_set_new(watch->outcome->measured, key, json_integer((json_int_t)value));
}

void watch_set_usage(struct watch *watch, struct proc_usage usage)
{
    watch_set(watch, "cpu_ns", usage.user_ns + usage.system_ns);
    watch_set(watch, "user_ns", usage.user_ns);
    watch_set(watch, "system_ns", usage.system_ns);
    watch_set(watch, "page_faults", usage.page_faults);
}

/* The start. */

/* The probe comes first, so that the next malloc after it is the program's. */
static GStrv variables_of(struct watch *watch)
{
    const struct contender *contender = watch->run->contender;
    g_autoptr(GString) preload = g_string_new(contender->preload);
    if (watch->run->pass != PLAN_TIME) {
        const char *probe =
            watch->run->pass == PLAN_MEMORY
                ? stage_probe(watch->stage, "witness.so", 0, &watch->error)
                : stage_probe(watch->stage, "stopwatch.so", sizeof(uint64_t), &watch->error);
        if (!probe)
            return NULL;
        watch->log = stage_path(watch->stage, strrchr(probe, '/') + 1, WITNESS_LOG_ENDING);
        g_string_prepend(g_string_prepend(preload, preload->len ? ":" : ""), probe);
    }
    GStrv variables = g_strdupv(contender->variables);
    return preload->len ? g_environ_setenv(variables, "LD_PRELOAD", preload->str, true) : variables;
}

bool watch_start_job(struct watch *watch)
{
    const struct exec_run *run = watch->run;
    g_auto(GStrv) variables = variables_of(watch);
    g_autofree char *wrapper = shell_line(run->wrapper ? run->wrapper : (char *[]){NULL});
    g_autofree char *command = shell_line(run->plan->command);
    g_autofree char *line = g_strjoin(" ", "exec", wrapper, command, NULL);
    struct cue cue = {WATCH_JOB,
                      line,
                      variables,
                      run->plan->input,
                      .keeps_output = run->plan->load || *run->plan->figures,
                      .digested = watch->digest != NULL,
                      .timed = !run->plan->load};
    if (variables)
        watch->job = stage_start(watch->stage, &cue, &watch->error);
    return watch->job != NULL;
}

/* Waiting. */

static void tick_gauge(struct watch *watch)
{
    struct stat log;
    if (!watch->gauge && stat(watch->log, &log) == 0 && log.st_size > 0)
        watch->gauge = gauge_new(watch->job->keeper, watch->run->plan->load ? 0 : watch->job->head);
    if (watch->gauge)
        gauge_tick(watch->gauge);
}

/* A head that ends well may have left a daemon behind. */
static bool server_has_ended(struct family *server)
{
    family_wait(server, 0);
    return server->all_ended || (server->head_ended && exit_status_of(server) != 0);
}

static bool is_gauged(const struct watch *watch)
{
    return watch->job && watch->run->pass == PLAN_MEMORY;
}

/* Whether the job is within its caps and, if it is a server, still there. */
static bool watch_check(struct watch *watch)
{
    if (interrupted(&watch->error))
        return false;
    if (is_gauged(watch))
        tick_gauge(watch);
    if (watch->gauge && watch->gauge->peak_bytes > watch->memory_bytes)
        return watch_conclude(watch, RUN_OUT_OF_MEMORY, NULL,
                              "passed the cap of %.0f MB resident; --memory raises it",
                              (double)watch->memory_bytes / (1 << 20));
    if (watch->job && watch->run->plan->load && server_has_ended(watch->job))
        return watch_conclude_exit(watch, WATCH_JOB, "the server", exit_status_of(watch->job));
    return !watch->deadline_us || g_get_monotonic_time() < watch->deadline_us ||
           watch_conclude(watch, RUN_TIMEOUT, NULL,
                          "still running after %g s; --timeout allows longer",
                          watch->run->timeout_seconds);
}

static int64_t tick_us(const struct watch *watch)
{
    return is_gauged(watch) ? GAUGE_TICK_US : QUIET_TICK_US;
}

bool watch_pause(struct watch *watch, double seconds)
{
    int64_t end_us = g_get_monotonic_time() + (int64_t)(seconds * 1e6);
    for (int64_t left_us; (left_us = end_us - g_get_monotonic_time()) > 0;) {
        g_usleep(MIN(left_us, tick_us(watch)));
        if (!watch_check(watch))
            return false;
    }
    return true;
}

static bool await_head(struct watch *watch, struct family *family)
{
    while (watch_check(watch)) {
        if (family->head_ended)
            return true;
        family_wait(family, tick_us(watch));
    }
    return false;
}

bool watch_line(struct watch *watch, const char *name, const char *line, int *exit_status)
{
    g_autoptr(family_t) family =
        stage_start(watch->stage, &(struct cue){name, line, .keeps_output = true}, &watch->error);
    if (!family || !await_head(watch, family))
        return false;
    *exit_status = exit_status_of(family);
    return true;
}

static bool take_figures(struct watch *watch, const char *name)
{
    g_autoptr(GError) missing = NULL;
    const char *paths[] = {stage_path(watch->stage, name, ".out"),
                           stage_path(watch->stage, name, ".err"), NULL};
    json_auto_t *figures = figures_pick(watch->run->plan->figures, paths, &missing);
    if (!figures)
        return watch_conclude(watch, RUN_CRASHED, name, "%s; it ends", missing->message);
    if (json_object_size(figures) && watch->run->pass == PLAN_TIME)
        json_object_set(watch->outcome->measured, "figures", figures);
    return true;
}

bool watch_timed(struct watch *watch, struct family *family, const char *name)
{
    g_autofree char *who = g_strconcat("the ", name, NULL);
    struct timing timing;
    if (!await_head(watch, family))
        return false;
    if (!stage_timing(watch->stage, name, &timing))
        return stage_check_room(watch->stage, &watch->error) &&
               experiment_fail(&watch->error, EXPERIMENT_FAILED,
                               "hyperfine ended with status %d and gave no time. It must be 1.13 "
                               "or later, and the %s must not signal its own process group",
                               exit_status_of(family), name);
    if (timing.exit_status != (int)watch->run->plan->exit_status)
        return watch_conclude_exit(watch, name, who, timing.exit_status);
    if (watch->run->pass == PLAN_TIME) {
        watch_set(watch, "time_ns", timing.time_ns);
        watch_set_usage(watch, (struct proc_usage){timing.user_ns, timing.system_ns,
                                                   family->end.of_children.page_faults});
    }
    return take_figures(watch, name);
}
