/*
 * large_study.c - whether run, report and compare take time in proportion to the experiment.
 *
 * The trace is tiny, so the time is nearly all the harness's own.
 */
#include "support/bench.h"

#define HEAPMARK (BUILD_DIR "/heapmark")

enum {
    GROWTH = 10,
    COMMANDS = 3
};

struct study {
    const char *grown;
    unsigned managers, workloads, rounds, shards;
};

static const char *const commands[COMMANDS] = {"run", "report", "compare"};

static void write_file(const char *path, const char *text)
{
    if (!g_file_set_contents(path, text, -1, NULL))
        bench_fail("cannot write %s", path);
}

static const char *plan_of(const struct study *study)
{
    const char *trace = bench_scratch("trace.txt"), *path = bench_scratch("study.ini");
    g_autoptr(GString) plan = g_string_new("[run]\nrepeats = 2\n");
    g_string_append_printf(plan, "rounds = %u\nshards = %u\n", study->rounds, study->shards);
    for (unsigned i = 0; i < study->managers; i++)
        g_string_append_printf(plan, "manager = glibc label=m%u\n", i);
    for (unsigned i = 0; i < study->workloads; i++)
        g_string_append_printf(plan, "workload = trace.txt label=w%u\n", i);
    write_file(trace, "heapmark trace 1\nblock b\ns0 = new bytes 32\nfree s0\nend\nplay b 10\n");
    write_file(path, plan->str);
    return path;
}

static void measure(const struct study *study, double ns[COMMANDS])
{
    const char *folder = bench_scratch(study->grown);
    ns[0] = bench_command_ns((const char *[]){HEAPMARK, "run", plan_of(study), "-o", folder, NULL});
    ns[1] = bench_command_ns((const char *[]){HEAPMARK, "report", "--no-export", folder, NULL});
    ns[2] = bench_command_ns((const char *[]){HEAPMARK, "compare", folder, folder, NULL});
}

int main(void)
{
    static const struct study usual = {"nothing", 12, 4, 10, 1},
                              grown[] = {{"managers", 12 * GROWTH, 4, 10, 1},
                                         {"workloads", 12, 4 * GROWTH, 10, 1},
                                         {"rounds", 12, 4, 10 * GROWTH, 1},
                                         {"workloads, in 40 folders", 12, 4 * GROWTH, 10, 40}};
    double usual_ns[COMMANDS], ns[COMMANDS];
    measure(&usual, usual_ns);
    for (unsigned command = 0; command < COMMANDS; command++)
        bench_print(usual_ns[command] / 1e9, " s", BENCH_NO_TARGET, 0,
                    "%s, with 12 managers, 4 tiny workloads and 10 rounds", commands[command]);
    for (size_t i = 0; i < G_N_ELEMENTS(grown); i++) {
        measure(&grown[i], ns);
        for (unsigned command = 0; command < COMMANDS; command++)
            bench_print(ns[command] / usual_ns[command], "x", BENCH_AT_MOST, 1.2 * GROWTH,
                        "%s, with ten times the %s", commands[command], grown[i].grown);
    }
    return 0;
}
