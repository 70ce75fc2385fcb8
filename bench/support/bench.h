/*
 * bench.h - measures things side by side, and prints each figure beside its target.
 *
 * A missed target is a result. A benchmark exits with 1 only if it could not measure.
 */
#ifndef SUPPORT_BENCH_H
#define SUPPORT_BENCH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One side of a comparison. `measure` does the work once and returns its cost, in any unit. */
struct bench_side {
    double (*measure)(void *context);
    void *context;
};

/* Each round measures every side once, in a fresh order. Gives each side's median. */
void bench_rounds(const struct bench_side *sides, unsigned count, unsigned rounds, double *medians);

/* The median, over such rounds, of the subject's cost divided by the peer's. */
double bench_ratio(struct bench_side subject, struct bench_side peer, unsigned rounds);

enum bench_bound {
    BENCH_AT_MOST,
    BENCH_AT_LEAST,
    BENCH_NO_TARGET
};

/* Prints one line: what was measured, the figure and its unit ("x", " ms", "%"), the target. */
G_GNUC_PRINTF(5, 6)
void bench_print(double figure, const char *unit, enum bench_bound bound, double target,
                 const char *what, ...);

uint64_t bench_now_ns(void);

/* Runs a command that must succeed, with `preload` (may be NULL) as its LD_PRELOAD. Returns its
 * wall time in ns, and its standard output as a new string if `output` is not NULL. */
double bench_command(const char *const *argv, const char *preload, char **output);

/* Measures for a `context` that is an argv: the wall time of that command. */
double bench_command_ns(void *argv);

/* A path in a scratch folder that is removed when the program ends. */
const char *bench_scratch(const char *name);

G_GNUC_NORETURN G_GNUC_PRINTF(1, 2) void bench_fail(const char *format, ...);

#endif
