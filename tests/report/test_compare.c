/*
 * `heapmark compare`, on pairs of experiments whose difference is known.
 */
#include "support/made_up.h"

static const char *pair(const char *name, double base_ms, double mine_ms)
{
    return MAKE_UP(name, {"w", "base", base_ms * 1e6, .noise = 0.005},
                   {"w", "mine", mine_ms * 1e6, .noise = 0.005});
}

static struct finished checked(const char *old, const char *new, int status)
{
    struct finished finished = HEAPMARK("compare", old, new, "--fail-above", "5%");
    if (finished.status != status)
        fail_msg("status %d, after:\n%s%s", finished.status, finished.out, finished.err);
    return finished;
}

static void only_a_regression_past_the_limit_fails(void **state)
{
    (void)state;
    const char *old = pair("old", 20, 10), *worse = pair("worse", 20, 12);
    assert_contains(checked(old, pair("slight", 20, 10.3), 0).out, "No regression of more than 5%");
    assert_contains(checked(old, pair("better", 20, 5), 0).out, "faster");
    assert_contains(checked(old, worse, 1).out, "Regression: the time of mine on w is up by ");
    assert_int_equal(HEAPMARK("compare", old, worse).status, 0);
    assert_int_equal(HEAPMARK("compare", old, worse, "--fail-above=25").status, 0);
}

static void noise_is_no_regression(void **state)
{
    (void)state;
    const char *noisy = MAKE_UP("noisy", {"w", "base", 20e6}, {"w", "mine", 10.8e6, .noise = 0.5});
    assert_contains(checked(pair("old", 20, 10), noisy, 0).out,
                    "the intervals leave room for one of");
}

static void a_slower_day_is_no_regression_and_a_faster_one_hides_none(void **state)
{
    (void)state;
    const char *old = pair("old", 20, 10), *slow_day = pair("slow", 30, 15);
    assert_contains(checked(old, slow_day, 0).out, "the same in both (base)");
    assert_int_equal(HEAPMARK("compare", old, slow_day, "--fail-above=5%", "--direct").status, 1);
    checked(old, pair("fast", 10, 6), 1);
}

static void a_baseline_that_changed_is_judged_through_another_manager(void **state)
{
    (void)state;
    const char *old = MAKE_UP("first", {"w", "mine", 10e6, .of_manager = "{'build_id': 'a'}"},
                              {"w", "glibc", 20e6});
    const char *new = MAKE_UP("second", {"w", "mine", 24e6, .of_manager = "{'build_id': 'b'}"},
                              {"w", "glibc", 40e6});
    assert_contains(checked(old, new, 1).out,
                    "the time of mine on w is up by 20.0% (20.0% to 20.0%)");
}

static void a_lone_manager_is_compared_directly(void **state)
{
    (void)state;
    assert_contains(
        checked(MAKE_UP("a", {"w", "mine", 10e6}), MAKE_UP("b", {"w", "mine", 12e6}), 1).out,
        "compared directly");
}

static void a_new_failure_is_a_regression(void **state)
{
    (void)state;
    const char *broken = MAKE_UP("broken", {"w", "base", 20e6}, {"w", "mine", .status = "crashed"});
    assert_contains(checked(pair("old", 20, 10), broken, 1).out,
                    "mine no longer finishes w (crashed)");
    const char *skipped = MAKE_UP("unfit", {"w", "base", 20e6}, {"w", "mine", .status = "skipped"});
    assert_contains(checked(pair("old", 20, 10), skipped, 1).out, "finishes w (skipped)");
    assert_contains(checked(skipped, broken, 1).out, "mine on w has gone from skipped to crashed");
}

static void a_footprint_regresses_without_an_interval(void **state)
{
    (void)state;
    const char *old = MAKE_UP("lean", {"w", "mine", 10e6, 2e6});
    assert_contains(checked(old, MAKE_UP("fat", {"w", "mine", 10e6, 4e6}), 1).out,
                    "peak footprint of mine on w is up by 100.0% (worse in every run)");
    checked(old, MAKE_UP("alike", {"w", "mine", 10e6, 2.05e6}), 0);
    checked(MAKE_UP("tiny", {"w", "mine", 10e6, 100e3}),
            MAKE_UP("paged", {"w", "mine", 10e6, 112e3}), 0);
}

static void another_command_or_load_is_not_compared(void **state)
{
    (void)state;
    const char *old =
        MAKE_UP("job", {"w", "mine", 10e6, .of_workload = "{'command': ['w', 'a'], 'load': 'a'}"});
    static const char *const others[] = {"{'command': ['w', 'b'], 'load': 'a'}",
                                         "{'command': ['w', 'a'], 'load': 'b'}"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_contains(
            checked(old,
                    MAKE_UP(i ? "load" : "words", {"w", "mine", 5e6, .of_workload = others[i]}), 1)
                .err,
            "no manager in common");
}

static void a_check_that_cannot_be_made_does_not_pass(void **state)
{
    (void)state;
    const char *old = MAKE_UP("hashed", {"w", "mine", 10e6, .of_workload = "{'hash': '1'}"});
    assert_contains(checked(old, MAKE_UP("few", {"w", "mine", 10e6, .rounds = 3}), 1).err,
                    "cannot be checked");
    assert_contains(
        checked(old, MAKE_UP("rehashed", {"w", "mine", 10e6, .of_workload = "{'hash': '2'}"}), 1)
            .err,
        "no manager in common on the same trace");
}

static void one_result_that_is_checked_excuses_no_other(void **state)
{
    (void)state;
#define ON_TRACE(workload, hash)                                                                   \
    {                                                                                              \
        workload, "mine", 10e6, .of_workload = "{'hash': '" hash "'}"                              \
    }
    const char *old = MAKE_UP("both", ON_TRACE("v", "1"), ON_TRACE("w", "1"));
    const char *retraced = MAKE_UP("retraced", ON_TRACE("v", "1"), ON_TRACE("w", "2"));
    assert_contains(checked(old, retraced, 1).out, "no match: mine on w.");
    assert_contains(HEAPMARK("compare", old, retraced).out, "No regression");
    checked(MAKE_UP("fewer", ON_TRACE("v", "1")), old, 0);

    const char *renamed = MAKE_UP("renamed", {"w", "base", 20e6}, {"w", "mine-2", 99e6});
    assert_contains(checked(pair("old", 20, 10), renamed, 1).out, "no match: mine on w.");
    const char *brief = MAKE_UP("brief", ON_TRACE("v", "1"), {"w", "mine", 99e6, .rounds = 3});
    assert_contains(checked(old, brief, 1).out, "the speed of mine on w.");
}

static void an_incomplete_experiment_does_not_pass(void **state)
{
    (void)state;
    const char *whole = pair("whole", 20, 10), *cut = pair("cut", 20, 10);
    g_autofree char *samples = g_strdup(file_text(scratch_path("cut/samples.jsonl")));
    *strrchr(samples, '{') = '\0';
    scratch_file("cut/samples.jsonl", samples);
    assert_contains(checked(whole, cut, 1).out, "Not checked: the runs that are missing");
    checked(cut, whole, 1);
    const char *shard = make_up("shard", "{'shard': {'index': 1, 'count': 2}}",
                                (const struct truth[]){{"w", "mine", 10e6}, {NULL}});
    assert_contains(checked(shard, shard, 1).out, "Lost shard: 2/2");
}

static void markdown_names_other_machines_and_keeps_labels_as_text(void **state)
{
    (void)state;
    const char *old = MAKE_UP("here", {"w", "a|<b>_", 10e6}, {"w", "gone", 10e6}),
               *new = MAKE_UP("there", {"w", "a|<b>_", 10e6});
    scratch_file("there/machine.json", "{\"cpu\": \"another one\", \"cores\": 2}");
    const char *out = HEAPMARK("compare", "--markdown", old, new).out;
    assert_contains(out, "\n| --- | --- | ---: |");
    assert_contains(out, "| a\\|\\<b\\>\\_ |");
    assert_contains(out, "- The machines differ in cpu (made up against another one).");
    assert_contains(out, "- Not compared, from the old: gone.");
}

static void wrong_calls_exit_with_2(void **state)
{
    (void)state;
    static const char *const limits[] = {"", "five", "-5%", "5%%", "nan", "0.05"};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        assert_int_equal(HEAPMARK("compare", "a", "b", "--fail-above", limits[i]).status, 2);
    assert_int_equal(HEAPMARK("compare", "a").status, 2);
}

static const char *counted(const char *name, double instructions, const char *more)
{
    return MAKE_UP(
        name, {"w", "mine", .simulated = {instructions, instructions}, .of_simulated_runs = more},
        {"w", "other", .simulated = {1e6, 1e6}});
}

static void simulated_counts_gate_without_any_time(void **state)
{
    (void)state;
    const char *old = counted("counted", 1e6, "{'simulated_cache_misses': 10}");
    checked(old, counted("alike", 1.04e6, NULL), 0);
    assert_contains(checked(old, counted("longer", 1.06e6, NULL), 1).out,
                    "the simulated instructions of mine on w are up by 6.0%");
    checked(old, counted("handful", 1e6, "{'simulated_cache_misses': 20}"), 0);
    assert_contains(checked(old, counted("missing", 1e6, "{'simulated_cache_misses': 200}"), 1).out,
                    "the simulated cache misses of mine");
    const char *near = counted("near", 1e6, "{'simulated_l1_misses': 9000}");
    checked(near, counted("shifted", 1e6, "{'simulated_l1_misses': 9900}"), 0);
    checked(near, counted("scattered", 1e6, "{'simulated_l1_misses': 10100}"), 1);
}

static void simulated_counts_that_cannot_be_compared_do_not_pass(void **state)
{
    (void)state;
    const char *old = counted("counted", 1e6, NULL);
    assert_contains(checked(old, counted("upgraded", 1e6, "{'simulator': 'newer'}"), 1).out,
                    "the old are from made up, and the new from newer");
    assert_contains(
        checked(old, counted("lost", 1e6, "{'status': 'timeout', 'reason': 'slow'}"), 1).out,
        "Not checked: the simulated instructions of mine on w");
    const char *hardware =
        MAKE_UP("hardware", {"w", "mine", 1e6, .rounds = 1,
                             .of_time_runs = "{'counters': {'instructions': 1e6}}"});
    assert_contains(checked(old, hardware, 1).out, "Only one experiment has simulated counts");
}

static void a_rebuilt_program_is_compared_directly(void **state)
{
    (void)state;
    const char *old =
        MAKE_UP("built", {"w", "a", 10e6, .of_workload = "{'hash': '1', 'inputs_hash': 'i'}"},
                {"w", "b", 10e6});
    const char *new =
        MAKE_UP("rebuilt", {"w", "a", 12e6, .of_workload = "{'hash': '2', 'inputs_hash': 'i'}"},
                {"w", "b", 12e6});
    assert_contains(checked(old, new, 1).out, "the time of a on w is up by 20.0%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_regression_past_the_limit_fails),
        cmocka_unit_test(noise_is_no_regression),
        cmocka_unit_test(a_slower_day_is_no_regression_and_a_faster_one_hides_none),
        cmocka_unit_test(a_baseline_that_changed_is_judged_through_another_manager),
        cmocka_unit_test(a_lone_manager_is_compared_directly),
        cmocka_unit_test(a_new_failure_is_a_regression),
        cmocka_unit_test(a_footprint_regresses_without_an_interval),
        cmocka_unit_test(another_command_or_load_is_not_compared),
        cmocka_unit_test(a_check_that_cannot_be_made_does_not_pass),
        cmocka_unit_test(one_result_that_is_checked_excuses_no_other),
        cmocka_unit_test(an_incomplete_experiment_does_not_pass),
        cmocka_unit_test(markdown_names_other_machines_and_keeps_labels_as_text),
        cmocka_unit_test(wrong_calls_exit_with_2),
        cmocka_unit_test(simulated_counts_gate_without_any_time),
        cmocka_unit_test(simulated_counts_that_cannot_be_compared_do_not_pass),
        cmocka_unit_test(a_rebuilt_program_is_compared_directly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
