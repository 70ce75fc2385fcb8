#include "experiment/exec/run.h"

#include "experiment/exec/server.h"
#include "experiment/interrupt.h"
#include "experiment/machine.h"

static bool prepare(struct watch *watch)
{
    const char *line = watch->run->plan->prepare;
    int status = 0;
    if (line && !watch_line(watch, "prepare", line, &status))
        return false;
    if (status == 0)
        return true;
    watch_conclude_exit(watch, "prepare", "--prepare", status);
    return experiment_fail(&watch->error, EXPERIMENT_FAILED, "%s", watch->outcome->reason);
}

static void take_memory(struct watch *watch)
{
    const struct gauge *gauge = watch->gauge;
    json_t *measured = watch->outcome->measured;
    watch->outcome->proof = proof_read(watch->log, gauge, watch->run->plan->directory);
    json_object_set_new(measured, "programs", proof_json(watch->outcome->proof));
    watch->outcome->missed_memory = gauge && gauge->missed_some;
    if (!gauge || !gauge->peak_bytes || gauge->missed_some)
        return;
    json_t *curve = json_array();
    for (unsigned i = 0; i < gauge->curve->len; i++) {
        struct gauge_point point = g_array_index(gauge->curve, struct gauge_point, i);
        json_array_append_new(
            curve, json_pack("[II]", (json_int_t)point.time_ns, (json_int_t)point.bytes));
    }
    watch_set(watch, "peak_footprint_bytes", gauge->peak_bytes);
    watch_set(watch, "lazy_free_bytes", gauge->most_lazy_free_bytes);
    json_object_set_new(measured, "curve_ns", curve);
}

static void take_pause(struct watch *watch)
{
    g_autofree uint64_t *longest_ns = NULL;
    size_t bytes = 0;
    if (g_file_get_contents(watch->log, (char **)&longest_ns, &bytes, NULL) &&
        bytes == sizeof *longest_ns && *longest_ns)
        watch_set(watch, "longest_ns", *longest_ns);
}

static bool start_digest(struct watch *watch)
{
    const struct exec_plan *plan = watch->run->plan;
    return !watch->run->digests_output || plan->any_output || *plan->figures ||
           (watch->digest = stage_start_digest(watch->stage, &watch->error));
}

/* The probes are read before a server is stopped: its teardown is not part of its work. */
static void run_job(struct watch *watch)
{
    const struct exec_run *run = watch->run;
    if (run->timeout_seconds > 0)
        watch->deadline_us = g_get_monotonic_time() + (int64_t)(run->timeout_seconds * 1e6);
    if (run->plan->load)
        server_run(watch);
    else if (start_digest(watch) && watch_start_job(watch))
        watch_timed(watch, watch->job, WATCH_JOB);
    if (watch->job && run->pass == PLAN_MEMORY)
        take_memory(watch);
    if (watch->job && run->pass == PLAN_LATENCY)
        take_pause(watch);
    g_clear_pointer(&watch->job, family_stop);
    g_clear_pointer(&watch->gauge, gauge_free);
    if (watch->digest && watch->outcome->status == RUN_OK && !watch->error)
        watch->outcome->output = stage_digest(watch->stage, watch->digest);
    g_clear_pointer(&watch->digest, family_stop);
}

static struct exec_outcome *run_once(const struct exec_run *run, GError **error)
{
    g_autoptr(stage_t) stage = stage_new(run->plan->directory, error);
    if (!stage)
        return NULL;
    g_autoptr(exec_outcome_t) outcome = g_new(struct exec_outcome, 1);
    *outcome = (struct exec_outcome){.measured = json_object()};
    uint64_t cap_bytes = run->plan->common.memory_bytes;
    struct watch watch = {run, stage, outcome,
                          .memory_bytes = cap_bytes ? cap_bytes : machine_spare_bytes()};
    int64_t start_us = g_get_monotonic_time();
    if (prepare(&watch))
        run_job(&watch);
    outcome->elapsed_ns = (g_get_monotonic_time() - start_us - watch.idle_us) * 1000;
    if (!watch.error && !interrupted(&watch.error) && stage_check_room(stage, &watch.error))
        return g_steal_pointer(&outcome);
    g_propagate_error(error, watch.error);
    return NULL;
}

struct exec_outcome *exec_run(const struct exec_run *run, GError **error)
{
    for (;;) {
        unsigned resumptions = interrupt_resumptions();
        g_autoptr(exec_outcome_t) outcome = run_once(run, error);
        if (!outcome || resumptions == interrupt_resumptions())
            return g_steal_pointer(&outcome);
    }
}

void exec_outcome_free(struct exec_outcome *outcome)
{
    g_clear_pointer(&outcome->proof, proof_free);
    json_decref(outcome->measured);
    g_free(outcome->reason);
    g_free(outcome->output);
    g_free(outcome);
}
