#include "report/jobs.h"

#include "analysis/measures.h"

static void add_program(struct table *table, const struct result *result, const json_t *program)
{
    const char *library = string_at(program, "malloc");
    table_begin_result(table, result);
    table_text(table, "program", "program", string_at(program, "program"));
    table_number(table, "processes", "processes", UNIT_COUNT, number_at(program, "processes"));
    table_text(table, "malloc", "its malloc", library ? library : "escaped the preload")->tone =
        library ? "faint" : "flagged";
    const char *of_new = string_at(program, "new");
    table_text(table, "new", "its C++ new, if another's",
               g_strcmp0(of_new, library) ? of_new : NULL)
        ->tone = "faint";
}

struct table *program_table(const struct tested_workload *workload)
{
    struct table *table = table_new();
    EACH (const struct result, result, workload->results) {
        const GPtrArray *runs = result->runs[PASS_MEMORY];
        const json_t *programs =
            runs->len ? json_object_get(((struct run *)runs->pdata[0])->record, "programs") : NULL;
        for (size_t i = 0; i < json_array_size(programs); i++)
            add_program(table, result, json_array_get(programs, i));
    }
    return table;
}

static bool still_falling(const struct run *run)
{
    double start_ns = number_at(run->record, "load_end_ns");
    double late_ns = start_ns + (number_at(run->record, "idle_end_ns") - start_ns) * 2 / 3;
    double late_bytes = number_at(run->record, "loaded_footprint_bytes");
    for (unsigned row = 0; row < run->curve_ns.count; row++)
        if (rows_at(&run->curve_ns, row, 0) > start_ns &&
            rows_at(&run->curve_ns, row, 0) <= late_ns)
            late_bytes = rows_at(&run->curve_ns, row, 1);
    return late_bytes > TIE_MARGIN * number_at(run->record, "final_footprint_bytes");
}

bool result_still_falling(const struct result *result)
{
    unsigned falling = 0;
    EACH (const struct run, run, result->runs[PASS_MEMORY])
        falling += still_falling(run);
    return 2 * falling > result->runs[PASS_MEMORY]->len;
}

bool result_output_differed(const struct result *result)
{
    EACH (const struct run, run, result->runs[PASS_MEMORY])
        if (json_is_true(json_object_get(run->record, "output_differed")))
            return true;
    return false;
}

struct table *server_table(const struct tested_workload *workload)
{
    static const struct {
        const char *key, *title;
    } moments[] = {
        {"ready_footprint_bytes", "when ready"},
        {"peak_footprint_bytes", "peak"},
        {"loaded_footprint_bytes", "after the load"},
        {"final_footprint_bytes", "after idling"},
    };
    struct table *table = table_new();
    EACH (const struct result, result, workload->results) {
        if (isnan(result_median(result, PASS_MEMORY, "idle_end_ns")))
            continue;
        table_begin_result(table, result);
        for (size_t i = 0; i < G_N_ELEMENTS(moments); i++)
            table_number(table, moments[i].key, moments[i].title, UNIT_BYTES,
                         round(result_median(result, PASS_MEMORY, moments[i].key)));
        double lazy_bytes = round(result_median(result, PASS_MEMORY, "lazy_free_bytes"));
        table_number(table, NULL, "most lazily freed", UNIT_BYTES,
                     lazy_bytes > 0 ? lazy_bytes : NAN);
        table_text(table, "still_falling", "still falling",
                   result_still_falling(result) ? "yes" : "no");
    }
    return table;
}
