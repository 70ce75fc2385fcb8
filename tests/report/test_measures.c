/*
 * The further measures of a report, and the notes on them, from samples whose truth is known.
 */
#include "reported.h"

/* The cell of summary.csv under that heading, in the first row that starts so. */
static const char *cell_of(const char *folder, const char *row, const char *heading)
{
    g_autofree char *name = g_build_filename(folder, "summary.csv", NULL);
    g_auto(GStrv) lines = g_strsplit(text_of(name), "\n", -1),
                  headings = g_strsplit(*lines, ",", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        for (size_t i = 0; g_str_has_prefix(*line, row) && headings[i]; i++)
            if (g_str_equal(headings[i], heading))
                return g_intern_string(cells[i]);
    }
    return "no such cell";
}

static void the_parts_of_the_footprint_have_their_columns(void **state)
{
    (void)state;
    report(MAKE_UP("parts", {"w", "a", MS, MADE_UP_LIVE_BYTES + 8000}, {"w", "unmeasured", MS}));
    assert_string_equal(cell_of("parts", "w,a,", "split_live_bytes"), "1048576");
    assert_string_equal(cell_of("parts", "w,a,", "split_rounding_bytes"), "1000");
    assert_string_equal(cell_of("parts", "w,a,", "split_hole_bytes"), "5000");
    assert_string_equal(cell_of("parts", "w,a,", "split_empty_page_bytes"), "2000");
    assert_string_equal(cell_of("parts", "w,unmeasured,", "split_hole_bytes"), "");
}

static void huge_pages_are_shown_only_where_there_are_some(void **state)
{
    (void)state;
    report(MAKE_UP(
        "huge",
        {"w", "a", MS, 8 << 20,
         .of_memory_runs =
             "{'curve': [[0, 0, 0, 0, 0], [1, 9, 9, 0, 6291456], [2, 0, 0, 0, 2097152]]}"}));
    assert_contains(text_of("huge/report.html"), "in huge pages");
    assert_contains(text_of("huge/report.html"), "6.00 MiB");
    report(MAKE_UP("small", {"w", "a", MS, 8 << 20}));
    assert_null(strstr(text_of("small/report.html"), "in huge pages"));
}

static void the_report_says_what_difference_it_could_detect(void **state)
{
    (void)state;
    const char *out = report(MAKE_UP("power", {"steady", "a", MS}, {"steady", "b", MS},
                                     {"noisy", "a", MS}, {"noisy", "b", MS, .noise = 0.2}));
    assert_contains(out, "could detect a difference in time of about 2% on steady and ");
    assert_contains(text_of("power/report.html"), "2% on steady and ");
    assert_string_equal(cell_of("power", "steady,a,", "detectable_ratio"), "");
    assert_in_range(100 * g_ascii_strtod(cell_of("power", "noisy,b,", "detectable_ratio"), NULL),
                    110, 140);
}

static void a_timed_part_that_allocates_nothing_is_not_headed_0_operations(void **state)
{
    (void)state;
    const char *out = report(
        MAKE_UP("walk", {"w", "a", MS,
                         .of_workload = "{'facts': {'timed_ops': 0, 'peak_live_bytes': 2048}}"}));
    assert_contains(out, "w: 2.00 KiB live at the peak; the timed part only uses");
}

static void simulated_counts_stand_apart_and_only_if_they_repeat(void **state)
{
    (void)state;
    const char *out = report(MAKE_UP(
        "counted",
        {"w", "a", MS, .of_time_runs = "{'counters': {'instructions': 7}}",
         .simulated = {5000, 5010}},
        {"w", "unsteady", MS, .simulated = {5000, 5100}}, {"w", "once", MS, .simulated = {5000}}));
    assert_string_equal(cell_of("counted", "w,a,", "instructions"), "7");
    assert_string_equal(cell_of("counted", "w,a,", "simulated_instructions"), "5005");
    assert_string_equal(cell_of("counted", "w,unsteady,", "simulated_instructions"), "");
    assert_string_equal(cell_of("counted", "w,once,", "simulated_instructions"), "");
    assert_contains(out, "differ by over 1%: the instructions of unsteady");
}

static void a_collector_that_passes_its_limit_is_named(void **state)
{
    (void)state;
    const char *out = report(MAKE_UP("over", {"w", "within", MS, 3.5 * (1 << 20), .heap = "3x"},
                                     {"w", "greedy", MS, 5 << 20, .heap = "3x"}));
    assert_contains(out, "more room than the others: greedy 3x (by 2.00 MiB).");
}

static void the_later_rounds_count_when_the_baseline_stopped_early(void **state)
{
    (void)state;
    const char *folder = MAKE_UP("early", {"w", "slow", 100 * MS, .rounds = 6},
                                 {"w", "a", MS, .rounds = 6}, {"w", "b", 1.01 * MS, .rounds = 20});
    g_autoptr(GString) samples = g_string_new(text_of("early/samples.jsonl"));
    for (int round = 6; round < 20; round++)
        g_string_append_printf(samples,
                               "{\"record\":\"run\",\"workload\":\"w\",\"manager\":\"a\",\"pass\":"
                               "\"time\",\"round\":%d,\"status\":\"ok\",\"time_ns\":2e6}\n",
                               round);
    scratch_file("early/samples.jsonl", samples->str);
    assert_contains(report(folder), "w: b is fastest");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_of_the_footprint_have_their_columns),
        cmocka_unit_test(huge_pages_are_shown_only_where_there_are_some),
        cmocka_unit_test(the_report_says_what_difference_it_could_detect),
        cmocka_unit_test(a_timed_part_that_allocates_nothing_is_not_headed_0_operations),
        cmocka_unit_test(simulated_counts_stand_apart_and_only_if_they_repeat),
        cmocka_unit_test(a_collector_that_passes_its_limit_is_named),
        cmocka_unit_test(the_later_rounds_count_when_the_baseline_stopped_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
