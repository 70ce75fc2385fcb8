/*
 * records.c - checks each record of the samples, and files it.
 */
#include "analysis/results.h"

static struct source *current_source(const struct results *results)
{
    return results->sources->pdata[results->sources->len - 1];
}

G_GNUC_PRINTF(2, 3) static bool refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(RESULTS_ERROR, 0, format, arguments));
    va_end(arguments);
    return false;
}

static void add_label(GPtrArray *labels, const char *label)
{
    if (label && !g_ptr_array_find_with_equal_func(labels, label, g_str_equal, NULL))
        g_ptr_array_add(labels, g_strdup(label));
}

static void add_keys(GPtrArray *labels, json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        add_label(labels, json_object_iter_key(at));
}

static bool add_experiment(struct results *results, json_t *record, GError **error)
{
    struct source *source = current_source(results);
    if (number_at(record, "format") != 1)
        return refuse(error, "these samples are not in format 1, which this heapmark reads");
    if (shard_number(record, "count") > G_MAXUINT16)
        return refuse(error, "an experiment has at most %d shards", G_MAXUINT16);
    EACH (const struct source, other, results->sources) {
        if (!other->experiment)
            continue;
        if (records_differ(record, other->experiment, "plan") ||
            shard_number(record, "count") != shard_number(other->experiment, "count"))
            return refuse(error,
                          "this is another experiment than the one in %s; only shards of one "
                          "experiment merge. See \"heapmark compare\".",
                          other->folder);
        if (other != source &&
            shard_number(record, "index") == shard_number(other->experiment, "index"))
            return refuse(error,
                          "%s holds the same part of the experiment; only different shards "
                          "merge. See \"heapmark compare\".",
                          other->folder);
    }
    const json_t *counters = json_object_get(record, "counters");
    for (size_t i = 0; i < json_array_size(counters); i++)
        add_label(results->counters, json_string_value(json_array_get(counters, i)));
    if (!source->experiment)
        source->experiment = json_incref(record);
    return true;
}

static bool is_text(const json_t *record, const char *key, const char *text)
{
    return g_strcmp0(string_at(record, key), text) == 0;
}

static bool add_manager(struct results *results, json_t *record, GError **error)
{
    const char *label = string_at(record, "manager");
    if (!label)
        return refuse(error, "a manager has no label");
    struct tested_manager *manager = g_hash_table_lookup(results->managers_by_label, label);
    if (manager && (records_differ(record, manager->record, "build_id") ||
                    records_differ(record, manager->record, "libraries")))
        return refuse(
            error,
            "\"%s\", or a library that ran with it, is another build than in the samples before it",
            label);
    if (manager)
        return true;
    manager = g_new(struct tested_manager, 1);
    *manager = (struct tested_manager){
        .label = label,
        .record = json_incref(record),
        .collector = is_text(record, "kind", "collector"),
        .baseline = is_text(record, "role", "baseline"),
        .floor = is_text(record, "role", "floor"),
    };
    EACH (const struct tested_manager, other, results->managers)
        manager->index += !other->floor;
    g_ptr_array_add(results->managers, manager);
    g_hash_table_insert(results->managers_by_label, (char *)label, manager);
    return true;
}

static bool add_workload(struct results *results, json_t *record, GError **error)
{
    const char *label = string_at(record, "workload");
    if (!label)
        return refuse(error, "a workload has no label");
    struct tested_workload *workload = g_hash_table_lookup(results->workloads_by_label, label);
    if (workload && records_differ(record, workload->record, "hash"))
        return refuse(error, "\"%s\" is another trace than in the samples before it", label);
    if (workload)
        return true;
    json_t *facts = json_object_get(record, "facts");
    workload = g_new(struct tested_workload, 1);
    *workload = (struct tested_workload){
        .label = label,
        .record = json_incref(record),
        .facts = facts,
        .ops = number_at(facts, "timed_ops"),
        .peak_live_bytes = number_at(facts, "peak_live_bytes"),
        .results = g_ptr_array_new(),
    };
    g_ptr_array_add(results->workloads, workload);
    g_hash_table_insert(results->workloads_by_label, (char *)label, workload);
    return true;
}

static struct rows take_rows(json_t *record, const char *key)
{
    struct rows rows = rows_from_json(json_object_get(record, key));
    json_object_del(record, key);
    return rows;
}

static void run_free(void *data)
{
    struct run *run = data;
    json_decref(run->record);
    g_free(run->curve.cells);
    g_free(run->curve_ns.cells);
    g_free(run->histogram.cells);
    g_free(run->pauses.cells);
    g_free(run);
}

static struct result *result_of_run(struct tested_workload *workload,
                                    const struct tested_manager *manager, const json_t *record)
{
    double heap_bytes = number_at(record, "heap_bytes");
    g_autofree char *heap = g_strdup(string_at(record, "heap"));
    if (!heap && heap_bytes > 0)
        heap = g_strdup_printf("%.0f", heap_bytes);
    struct result *result = (struct result *)find_result(workload, manager->label, heap);
    if (result)
        return result;
    result = g_new(struct result, 1);
    *result = (struct result){
        .workload = workload,
        .manager = manager,
        .label = g_strjoin(" ", manager->label, heap, NULL),
        .heap_bytes = heap_bytes > 0 ? heap_bytes : NAN,
    };
    result->heap = g_steal_pointer(&heap);
    for (enum pass pass = 0; pass < PASS_COUNT; pass++)
        result->runs[pass] = g_ptr_array_new_with_free_func(run_free);
    g_ptr_array_add(workload->results, result);
    return result;
}

/* Keeps the runs in the order of their rounds. */
static bool file_run(GPtrArray *runs, json_t *record, gint64 round)
{
    unsigned place = runs->len;
    while (place > 0 && ((struct run *)runs->pdata[place - 1])->round > round)
        place--;
    if (place > 0 && ((struct run *)runs->pdata[place - 1])->round == round &&
        !is_text(record, "pass", "counters"))
        return false;
    struct run *run = g_new(struct run, 1);
    *run = (struct run){
        .record = json_incref(record),
        .round = round,
        .curve = take_rows(record, "curve"),
        .curve_ns = take_rows(record, "curve_ns"),
        .histogram = take_rows(record, "histogram"),
        .pauses = take_rows(record, "pauses"),
    };
    g_ptr_array_insert(runs, (int)place, run);
    return true;
}

static unsigned index_of(const char *const *names, const char *name)
{
    unsigned index = 0;
    while (names[index] && g_strcmp0(names[index], name) != 0)
        index++;
    return index;
}

static void *look_up(GHashTable *table, const char *label)
{
    return label ? g_hash_table_lookup(table, label) : NULL;
}

static bool add_run(struct results *results, json_t *record, GError **error)
{
    struct tested_workload *workload =
        look_up(results->workloads_by_label, string_at(record, "workload"));
    struct tested_manager *manager =
        look_up(results->managers_by_label, string_at(record, "manager"));
    enum pass pass = index_of(pass_names, string_at(record, "pass"));
    enum status status = index_of(status_names, string_at(record, "status"));
    if (!workload || !manager)
        return refuse(error, "no earlier line describes this run's %s",
                      workload ? "manager" : "workload");
    if (status == STATUS_COUNT)
        return refuse(error, "this run's status is missing or unknown");
    if (pass == PASS_COUNT && string_at(record, "pass"))
        return true;
    if (pass == PASS_SIMULATED) /* failing under valgrind says nothing against a manager */
        status = STATUS_OK;

    struct result *result = result_of_run(workload, manager, record);
    result->locked |= json_is_true(json_object_get(record, "locked"));
    if (status > result->status) {
        g_free(result->reason);
        result->reason = g_strdup(string_at(record, "reason"));
        result->status = status;
    }
    if (status != STATUS_OK || pass == PASS_COUNT)
        return true;
    add_keys(results->counters, json_object_get(record, "counters"));
    add_keys(results->figures, json_object_get(record, "figures"));
    guint32 round = json_integer_value(json_object_get(record, "round"));
    return file_run(result->runs[pass], record,
                    (gint64)current_source(results)->index << 32 | round) ||
           refuse(error, "round %u of the %s pass of \"%s\" on \"%s\" is there twice", round,
                  pass_names[pass], result->label, workload->label);
}

bool results_add(struct results *results, json_t *record, GError **error)
{
    if (!string_at(record, "record"))
        return refuse(error, "this line has no \"record\" key, so it is not one of heapmark's");
    if (is_text(record, "record", "end") || is_text(record, "record", "run"))
        current_source(results)->finished = is_text(record, "record", "end");
    if (is_text(record, "record", "experiment"))
        return add_experiment(results, record, error);
    if (is_text(record, "record", "manager"))
        return add_manager(results, record, error);
    if (is_text(record, "record", "workload"))
        return add_workload(results, record, error);
    return !is_text(record, "record", "run") || add_run(results, record, error);
}
