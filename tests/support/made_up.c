#include "support/made_up.h"

#include <math.h>
#include <stdio.h>

enum {
    CURVE_POINTS = 512,
    PAUSES = 10
};

void check_near(double actual, double expected, const char *file, int line)
{
    if (fabs(actual - expected) <= 1e-9 * fmax(1, fabs(expected)))
        return;
    print_error("%.12g is not %.12g\n", actual, expected);
    _fail(file, line);
}

double normal_draw(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* Takes the record. */
static void write_record(FILE *file, json_t *record, const char *extra)
{
    g_autofree char *text = g_strdelimit(g_strdup(extra ? extra : "{}"), "'", '"');
    assert_int_equal(json_object_update_new(record, json_loads(text, 0, NULL)), 0);
    json_dumpf(record, file, JSON_COMPACT);
    fputc('\n', file);
    json_decref(record);
}

static json_t *run_record(const struct truth *truth, const char *pass, unsigned round, json_t *keys)
{
    json_t *run =
        json_pack("{ss ss ss ss si ss}", "record", "run", "workload", truth->workload, "manager",
                  truth->manager, "pass", pass, "round", round, "status", "ok");
    if (truth->heap)
        json_object_update_new(run,
                               json_pack("{ss sf}", "heap", truth->heap, "heap_bytes",
                                         MAX(g_ascii_strtod(truth->heap, NULL), truth->found_heap) *
                                             MADE_UP_LIVE_BYTES));
    assert_int_equal(json_object_update_new(run, keys), 0);
    return run;
}

static void write_memory(FILE *file, const struct truth *truth)
{
    double peak = truth->footprint_bytes, spare = fmax(peak - MADE_UP_LIVE_BYTES, 0);
    json_t *curve = json_array();
    for (int i = 0; i <= CURVE_POINTS; i++) {
        double share = fmin(1, i / 100.0) * (0.9 + 0.1 * cos(i / 10.0));
        json_array_append_new(curve, json_pack("[iffii]", MADE_UP_OPS / CURVE_POINTS * i,
                                               round(share * MADE_UP_LIVE_BYTES),
                                               round(share * peak), 0, 0));
    }
    write_record(file,
                 run_record(truth, "memory", 0,
                            json_pack("{sf si so}", "peak_footprint_bytes", peak,
                                      "final_footprint_bytes", 0, "curve", curve)),
                 truth->of_memory_runs);
    write_record(file,
                 run_record(truth, "verify", 0,
                            json_pack("{si si si s{si sf sf sf}}", "resizes_in_place", 30,
                                      "resizes_moved", 10, "moved_bytes", 4096, "split",
                                      "live_bytes", MADE_UP_LIVE_BYTES, "rounding_bytes", spare / 8,
                                      "hole_bytes", spare * 5 / 8, "empty_page_bytes", spare / 4)),
                 NULL);
}

/* Ten pauses at even intervals, among a thousand calls of 32 to 36 ns. */
static void write_latency(FILE *file, const struct truth *truth)
{
    json_t *pauses = json_array();
    for (int i = 0; i < PAUSES; i++)
        json_array_append_new(pauses,
                              json_pack("[ff]", truth->time_ns * i / PAUSES, truth->pause_ns));
    json_t *keys = json_pack("{sf sf sf si sf sf si so s[[iii][ffi]]}", "time_ns", truth->time_ns,
                             "cpu_ns", truth->time_ns, "replay_cpu_ns", truth->time_ns, "calls",
                             1000, "total_ns", PAUSES * truth->pause_ns, "longest_ns",
                             truth->pause_ns, "long_pause_ns", 1000, "pauses", pauses, "histogram",
                             32, 36, 1000 - PAUSES, truth->pause_ns, truth->pause_ns * 1.1, PAUSES);
    write_record(file, run_record(truth, "latency", 0, keys), truth->of_latency_runs);
}

static void write_runs(FILE *file, const struct truth *truth, GRand *random)
{
    unsigned rounds = truth->rounds ? truth->rounds : 12;
    for (unsigned i = 0; truth->time_ns && i < rounds; i++) {
        double time_ns = round(truth->time_ns * exp(truth->noise * normal_draw(random)));
        write_record(file,
                     run_record(truth, "time", i,
                                json_pack("{sf sf}", "time_ns", time_ns, "cpu_ns", time_ns)),
                     truth->of_time_runs);
    }
    if (truth->footprint_bytes)
        write_memory(file, truth);
    if (truth->pause_ns)
        write_latency(file, truth);
    for (unsigned i = 0; i < G_N_ELEMENTS(truth->simulated) && truth->simulated[i]; i++)
        write_record(file,
                     run_record(truth, "simulated", i,
                                json_pack("{ss sf}", "simulator", "made up",
                                          "simulated_instructions", truth->simulated[i])),
                     truth->of_simulated_runs);
    if (truth->status)
        write_record(
            file,
            run_record(truth, "time", rounds,
                       json_pack("{ss ss?}", "status", truth->status, "reason", truth->reason)),
            NULL);
}

/* Of the records of one label, the first counts. */
static void write_declarations(FILE *file, const struct truth *truth, const char *baseline)
{
    const char *role = g_str_equal(truth->manager, baseline)  ? "baseline"
                       : g_str_equal(truth->manager, "floor") ? "floor"
                                                              : "contender";
    write_record(file,
                 json_pack("{ss ss ss ss}", "record", "manager", "manager", truth->manager, "role",
                           role, "kind", truth->heap ? "collector" : "allocator"),
                 truth->of_manager);
    write_record(file,
                 json_pack("{ss ss s{si si s[[iii][iii]] s[[iii][iii]]}}", "record", "workload",
                           "workload", truth->workload, "facts", "timed_ops", MADE_UP_OPS,
                           "peak_live_bytes", MADE_UP_LIVE_BYTES, "sizes", 16, 31, 900, 64, 127,
                           100, "lifetimes", 0, 0, 500, 4096, 8191, 500),
                 truth->of_workload);
}

const char *make_up(const char *name, const char *of_experiment, const struct truth *truths)
{
    const char *folder = scratch_path(name);
    g_autofree char *samples = g_build_filename(folder, "samples.jsonl", NULL);
    g_autofree char *machine = g_build_filename(name, "machine.json", NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
    assert_int_equal(g_mkdir_with_parents(folder, 0777), 0);
    scratch_file(machine, "{\"cpu\": \"made up\", \"cores\": 2}");
    FILE *file = fopen(samples, "w");
    assert_non_null(file);
    write_record(file,
                 json_pack("{ss si s[ssss]}", "record", "experiment", "format", 1, "command",
                           "heapmark", "run", "-m", truths->manager),
                 of_experiment);
    for (const struct truth *truth = truths; truth->workload; truth++) {
        write_declarations(file, truth, truths->manager);
        write_runs(file, truth, random);
    }
    write_record(file, json_pack("{ss}", "record", "end"), NULL);
    fclose(file);
    return folder;
}
