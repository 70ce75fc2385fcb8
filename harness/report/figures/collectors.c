/*
 * collectors.c - a collector's time against its heap, and where that time goes.
 */
#include "analysis/collection.h"
#include "report/figures/figures.h"

/* One unit for all: a collector stands at its limit, and a manager without one at what it used. */
static double heap_over_live(const struct result *result)
{
    return (result->heap ? result->heap_bytes : result->medians[AIM_FOOTPRINT].value) /
           result->workload->peak_live_bytes;
}

static void draw_manager(struct figure *figure, const struct tested_workload *workload,
                         const struct tested_manager *manager)
{
    struct look look = look_of(manager);
    figure_layer(figure, MARK_SEGMENTS, (struct look){look.colour, .weight = 0.6}, NULL);
    bool limited = false;
    EACH (const struct result, result, workload->results)
        if (result->manager == manager) {
            struct estimate time = result->medians[AIM_TIME];
            figure_span(figure, heap_over_live(result), time.low, heap_over_live(result),
                        time.high);
            limited |= result->heap != NULL;
        }
    figure_layer(figure, limited ? MARK_LINE : MARK_DOTS, look, manager->label);
    EACH (const struct result, result, workload->results)
        if (result->manager == manager)
            figure_point(figure, heap_over_live(result), result->medians[AIM_TIME].value);
}

static const struct result *first_result(const struct tested_workload *workload,
                                         const struct tested_manager *manager)
{
    EACH (const struct result, result, workload->results)
        if (result->manager == manager)
            return result;
    return NULL;
}

static bool ran_out(const struct result *result)
{
    return result->heap && result->status == STATUS_OUT_OF_MEMORY;
}

/* How many of those before it ran out of the same heap. */
static unsigned place_in_stack(const struct result *result)
{
    unsigned place = 0;
    EACH (const struct result, other, result->workload->results) {
        if (other == result)
            break;
        place += ran_out(other) && other->heap_bytes == result->heap_bytes;
    }
    return place;
}

/* These have no time, so they stand in a band above all that has one. A collector that never
 * finished is not in the legend yet. */
static void draw_exhausted(struct figure *figure, const struct tested_workload *workload)
{
    double top = figure->y.most, step = pow(fmax(top / figure->y.least_positive, 1.5), 0.06);
    EACH (const struct result, result, workload->results) {
        if (!ran_out(result) || !(top > 0))
            continue;
        figure->y.ticks_to = top * step;
        g_autofree char *note =
            g_strconcat(result->manager->label, ": out of memory; y is a place, and no time", NULL);
        if (!featured_result(workload, result->manager) &&
            result == first_result(workload, result->manager))
            figure_marker_key(figure, look_of(result->manager), result->manager->label);
        figure_layer(figure, MARK_DOTS, look_of(result->manager), note);
        figure->layer_in_legend = false;
        figure_point(figure, heap_over_live(result), top * pow(step, 2 + place_in_stack(result)));
    }
    if (figure->y.ticks_to)
        figure_shade_from(figure, 'y', figure->y.ticks_to, "out of memory");
}

static bool sweeps_heaps(const struct tested_workload *workload)
{
    const struct tested_manager *previous = NULL;
    EACH (const struct result, result, workload->results) {
        if (result->manager == previous)
            return true;
        previous = result->manager;
    }
    return false;
}

void draw_heap_curves(struct page *page, const struct tested_workload *workload)
{
    if (!sweeps_heaps(workload))
        return;
    struct figure *figure = figure_new(&(struct figure_plan){
        "heap",
        "Time against heap size",
        "A collector's line joins the heap limits at which it finished; a manager with no limit "
        "is a point at its peak footprint. Bars are 95% intervals. A marker in the shade is a "
        "limit that was too small, and has no time.",
        {"heap over peak live bytes", UNIT_RATIO, AXIS_LOG},
        {"time", UNIT_NS, AXIS_LOG},
    });
    GArray *heaps = values_new();
    bool any_ran_out = false;
    EACH (const struct result, result, workload->results) {
        values_add(heaps, heap_over_live(result));
        any_ran_out |= ran_out(result);
    }
    figure->x.limit = outlier_limit(heaps, AXIS_LOG);
    figure->y.limit = any_ran_out ? 0 : limit_of_medians(workload->results, AIM_TIME, AXIS_LOG);
    figure->height_pt = 170;
    EACH (const struct tested_manager, manager, page->results->managers)
        draw_manager(figure, workload, manager);
    draw_exhausted(figure, workload);
    page_figure(page, figure);
}

static double wall_part(const struct result *result, unsigned part)
{
    struct time_split split = result_time_split(result, COST_WALL);
    return part ? split.collector_ns : split.mutator_ns;
}

static double cpu_part(const struct result *result, unsigned part)
{
    struct time_split split = result_time_split(result, COST_CPU);
    return part ? split.collector_ns : split.mutator_ns;
}

void draw_collector_times(struct page *page, const struct tested_workload *workload)
{
    static const struct stack_part parts[] = {{"mutator", 0x24425f}, {"collector", 0xe9b44c}};
    struct figure *wall = figure_new(&(struct figure_plan){
        "collector-time",
        "Mutator and collector: wall time",
        "The collector's part is what the program waited for; inlined allocation and barriers are "
        "the mutator's. From the latency pass, so its probes are included.",
        .x = {"wall time", UNIT_NS},
    });
    struct figure *cpu = figure_new(&(struct figure_plan){
        "collector-cpu",
        "Mutator and collector: CPU time",
        "The same over all threads, so work on a background thread counts as the collector's.",
        .x = {"CPU time", UNIT_NS},
    });
    draw_stacks(wall, workload->results, parts, G_N_ELEMENTS(parts), wall_part);
    draw_stacks(cpu, workload->results, parts, G_N_ELEMENTS(parts), cpu_part);
    page_figure(page, wall);
    page_figure(page, cpu);
}
