#include "support/bench.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static char *scratch;

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the values. */
static double bench_median(double *values, unsigned count)
{
    qsort(values, count, sizeof *values, compare_values);
    return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

/* Returns the costs side by side: that of side s in round r is at s * rounds + r. */
static double *measure_rounds(const struct bench_side *sides, unsigned count, unsigned rounds)
{
    double *costs = g_new0(double, (size_t)count *rounds);
    unsigned *order = g_new0(unsigned, count);
    for (unsigned round = 0; round < rounds; round++) {
        for (unsigned i = 0; i < count; i++) {
            unsigned other = g_random_int_range(0, (int)i + 1);
            order[i] = order[other];
            order[other] = i;
        }
        for (unsigned i = 0; i < count; i++)
            costs[order[i] * rounds + round] = sides[order[i]].measure(sides[order[i]].context);
    }
    g_free(order);
    return costs;
}

void bench_rounds(const struct bench_side *sides, unsigned count, unsigned rounds, double *medians)
{
    g_autofree double *costs = measure_rounds(sides, count, rounds);
    for (size_t side = 0; side < count; side++)
        medians[side] = bench_median(costs + side * rounds, rounds);
}

double bench_ratio(struct bench_side subject, struct bench_side peer, unsigned rounds)
{
    g_autofree double *costs = measure_rounds((struct bench_side[]){subject, peer}, 2, rounds);
    for (unsigned round = 0; round < rounds; round++)
        costs[round] /= costs[rounds + round];
    return bench_median(costs, rounds);
}

void bench_print(double figure, const char *unit, enum bench_bound bound, double target,
                 const char *what, ...)
{
    va_list arguments;
    va_start(arguments, what);
    g_autofree char *subject = g_strdup_vprintf(what, arguments);
    va_end(arguments);
    bool at_most = bound == BENCH_AT_MOST;
    bool met = at_most ? figure <= target : figure >= target;
    const char *outcome = met ? "met" : "MISSED";
    printf("%-6s %-66s %8.3f%s", bound == BENCH_NO_TARGET ? "" : outcome, subject, figure, unit);
    if (bound != BENCH_NO_TARGET)
        printf("  (target: at %s %g%s)", at_most ? "most" : "least", target, unit);
    putchar('\n');
    fflush(stdout);
}

uint64_t bench_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

double bench_command(const char *const *argv, const char *preload, char **output)
{
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload ? preload : "", true);
    g_autoptr(GError) error = NULL;
    g_autofree char *complaints = NULL;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                        (output ? 0 : G_SPAWN_STDOUT_TO_DEV_NULL);
    int status;
    uint64_t start_ns = bench_now_ns();
    if (!g_spawn_sync(NULL, (char **)argv, environment, flags, NULL, NULL, output, &complaints,
                      &status, &error) ||
        !g_spawn_check_wait_status(status, &error))
        bench_fail("%s: %s\n%s", argv[0], error->message, complaints ? complaints : "");
    return (double)(bench_now_ns() - start_ns);
}

double bench_command_ns(void *argv)
{
    return bench_command(argv, NULL, NULL);
}

static void remove_scratch(void)
{
    g_spawn_sync(NULL, (char *[]){"rm", "-rf", "--", scratch, NULL}, NULL, G_SPAWN_SEARCH_PATH,
                 NULL, NULL, NULL, NULL, NULL, NULL);
}

const char *bench_scratch(const char *name)
{
    if (!scratch) {
        g_autoptr(GError) error = NULL;
        scratch = g_dir_make_tmp("heapmark-bench-XXXXXX", &error);
        if (!scratch)
            bench_fail("%s", error->message);
        atexit(remove_scratch);
    }
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    return g_intern_string(path);
}

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
    exit(1);
}
