/*
 * scale.c - whether time follows a trace's length, and memory does not.
 *
 * A log and a recording of a real program go through the whole product, at one length and at ten
 * times that, with the same live set. The log has ever new addresses and short-lived threads.
 */
#include "support/bench.h"

#include <heapmark/workload.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define HEAPMARK (BUILD_DIR "/heapmark")

enum {
    SHORT_OPS = 2000000,
    TIMES_LONGER = 10,
    LIVE_BLOCKS = 20000,
    YOUNG_BLOCKS = 64,
    THREAD_OPS = 20000,
};

/* Of what should not change. A longer run comes nearer to the fixed number of pauses that is kept.
 */
#define GROWTH 1.5
#define FILE_GROWTH 3.0

enum figure {
    STORING_TIME,
    STORING_MEMORY,
    RUNNING_TIME,
    RUNNING_MEMORY,
    SAMPLES_BYTES,
    REPORT_BYTES,
    FIGURES
};

struct cost {
    double ns, peak_bytes;
};

static void write_log(FILE *log, uint64_t ops)
{
    uint64_t blocks[LIVE_BLOCKS] = {0};
    uint64_t random = 1;
    for (uint64_t op = 0; op < ops; op += 2) {
        uint64_t thread = op / THREAD_OPS;
        uint64_t *block = &blocks[hm_draw(&random, op % 8 ? YOUNG_BLOCKS : LIVE_BLOCKS)];
        fprintf(log, "%" PRIu64 ": free 0x%" PRIx64 "\n", thread, *block);
        *block = 0x7000000000 + 128 * op;
        fprintf(log, "%" PRIu64 ": malloc 0x%" PRIx64 " %" PRIu64 "\n", thread, *block,
                8 + hm_draw(&random, 200));
        if ((op + 2) % THREAD_OPS == 0)
            fprintf(log, "%" PRIu64 ": thread_done 0x0\n", thread);
    }
}

/* The processor time of a command and its children, and the peak of the largest of them. A log of
 * `log_ops` operations is its input. */
static struct cost cost_of(const char *const *argv, uint64_t log_ops)
{
    g_autoptr(GError) error = NULL;
    GPid child;
    int input, status;
    if (!g_spawn_async_with_pipes(NULL, (char **)argv, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                                      G_SPAWN_STDERR_TO_DEV_NULL,
                                  NULL, NULL, &child, &input, NULL, NULL, &error))
        bench_fail("%s", error->message);
    FILE *log = fdopen(input, "w");
    write_log(log, log_ops);
    fclose(log);
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status != 0)
        bench_fail("heapmark %s failed", argv[1]);
    return (struct cost){1e9 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                             1e3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec),
                         1024.0 * (double)usage.ru_maxrss};
}

static struct cost import_log(const char *trace, uint64_t ops)
{
    return cost_of((const char *[]){HEAPMARK, "trace", "import", "-", "-o", trace, NULL}, ops);
}

/* Each turn frees one buffer and allocates another. */
static struct cost record_perl(const char *trace, uint64_t ops)
{
    g_autofree char *script = g_strdup_printf("srand 1; for (1 .. %" PRIu64
                                              ") { $i = rand %d; undef $a[$i]; $a[$i] .= $_ }",
                                              ops / 2, LIVE_BLOCKS);
    return cost_of(
        (const char *[]){HEAPMARK, "record", "-o", trace, "--", "perl", "-e", script, NULL}, 0);
}

static double file_bytes(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    if (stat(path, &status) != 0)
        bench_fail("there is no %s", path);
    return (double)status.st_size;
}

static const struct source {
    const char *name, *storing;
    struct cost (*store)(const char *trace, uint64_t ops);
} sources[] = {{"log", "importing", import_log}, {"perl", "recording", record_perl}};

static void measure(const struct source *source, uint64_t ops, double figures[FIGURES])
{
    g_autofree char *name = g_strdup_printf("%s-%" PRIu64, source->name, ops);
    const char *folder = bench_scratch(name);
    g_autofree char *trace = g_strconcat(folder, ".hmt", NULL);
    struct cost storing = source->store(trace, ops);
    struct cost running = cost_of((const char *[]){HEAPMARK, "run", "-m", "glibc", "--rounds", "1",
                                                   "-w", trace, "-o", folder, NULL},
                                  0);
    figures[STORING_TIME] = storing.ns / (double)ops;
    figures[STORING_MEMORY] = storing.peak_bytes;
    figures[RUNNING_TIME] = running.ns / (double)ops;
    figures[RUNNING_MEMORY] = running.peak_bytes;
    figures[SAMPLES_BYTES] = file_bytes(folder, "samples.jsonl");
    figures[REPORT_BYTES] = file_bytes(folder, "report.html");
}

static void compare(const struct source *source, uint64_t ops)
{
    const char *const subjects[FIGURES] = {source->storing,      source->storing,
                                           "all passes, report", "all passes, report",
                                           "samples.jsonl",      "report.html"};
    double brief[FIGURES], lengthy[FIGURES];
    measure(source, ops, brief);
    measure(source, TIMES_LONGER * ops, lengthy);
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        bool is_time = figure == STORING_TIME || figure == RUNNING_TIME;
        bench_print(lengthy[figure] / brief[figure], "x", BENCH_AT_MOST,
                    figure >= SAMPLES_BYTES ? FILE_GROWTH : GROWTH,
                    "%s, %gM ops over %gM: %s (%.1f %s)", source->name,
                    1e-6 * TIMES_LONGER * (double)ops, 1e-6 * (double)ops, subjects[figure],
                    is_time ? lengthy[figure] : lengthy[figure] / 1e6, is_time ? "ns an op" : "MB");
    }
}

/* An argument is the shorter length, in operations. */
int main(int argc, char **argv)
{
    uint64_t ops = argc > 1 ? g_ascii_strtoull(argv[1], NULL, 10) : SHORT_OPS;
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        compare(&sources[i], ops);
    return 0;
}
