/*
 * simulated.c - how closely simulated counts repeat while every core is busy, and what they cost.
 */
#include "analysis/simulated.h"
#include "analysis/measures.h"
#include "report/files.h"
#include "support/bench.h"

static gboolean done;

/* Keeps a core, and the real caches, busy. */
static void *disturb(void *unused)
{
    enum {
        BYTES = 32 << 20
    };
    volatile char *memory = g_malloc0(BYTES);
    for (size_t at = 0; !g_atomic_int_get(&done); at = (at + 4160) % BYTES)
        memory[at]++;
    g_free((void *)memory);
    return unused;
}

static struct results *simulate(const char *name)
{
    const char *folder = bench_scratch(name);
    bench_command((const char *[]){(BUILD_DIR "/heapmark"), "run", "-m",
                                   "glibc,jemalloc,mimalloc,tcmalloc,tbb,slab", "-m",
                                   "generational,incremental,bdwgc", "-w",
                                   "requests,array live=128K", "--counters=simulated",
                                   "--passes=verify", "-o", folder, NULL},
                  NULL, NULL);
    g_autoptr(GError) error = NULL;
    struct results *results = results_load((const char *[]){folder, NULL}, &error);
    if (!results)
        bench_fail("%s", error->message);
    return results;
}

static struct results *simulate_while_busy(void)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (unsigned i = 0; i < g_get_num_processors(); i++)
        g_ptr_array_add(threads, g_thread_new("disturb", disturb, NULL));
    struct results *results = simulate("busy");
    g_atomic_int_set(&done, true);
    EACH (GThread, thread, threads)
        g_thread_join(thread);
    return results;
}

/* The most over the least, of every run of a result in both. */
static double widest_spread(const struct results *idle, const struct results *busy,
                            enum simulated kind)
{
    struct measure measure = {PASS_SIMULATED, simulated_names[kind].key};
    double widest = 1;
    EACH (const struct tested_workload, workload, idle->workloads)
        EACH (const struct result, result, workload->results) {
            const struct result *other = find_result(busy->workloads->pdata[workload->index],
                                                     result->manager->label, result->heap);
            struct estimate a = result_estimate(result, measure),
                            b = result_estimate(other, measure);
            if (isnan(a.value + b.value))
                bench_fail("%s has no simulated counts on %s", result->label, workload->label);
            widest = fmax(widest, fmax(a.most, b.most) / fmin(a.least, b.least));
        }
    return widest;
}

int main(void)
{
    g_autoptr(Results) idle = simulate("idle"), busy = simulate_while_busy();
    for (enum simulated kind = 0; kind < SIMULATED_KINDS; kind++)
        bench_print(100 * (widest_spread(idle, busy, kind) - 1), "%", BENCH_AT_MOST, 1,
                    "simulated %s, idle and busy: the widest spread of 18 results",
                    simulated_names[kind].title);
    const struct tested_workload *workload = idle->workloads->pdata[0];
    bench_print(result_median(workload->baseline, PASS_SIMULATED, "elapsed_ns") / 1e9, " s",
                BENCH_NO_TARGET, 0, "a simulated run of glibc on %s", workload->label);
    return 0;
}
