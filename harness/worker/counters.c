#include "worker/counters.h"

#include "worker/outcome.h"
#include "worker/papi/module.h"
#include "worker/simulated/marks.h"

#include <dlfcn.h>
#include <stdio.h>

static const struct counter_module *module; /* NULL while there is nothing to count */
static void (*start_mark)(void), (*stop_mark)(void);

/* In a namespace of its own, PAPI has a C library of its own, and so leaves nothing in the heap of
 * a manager that has replaced malloc. */
static const char *open_module(const struct worker_request *request)
{
    void *library = dlmopen(LM_ID_NEWLM, "$ORIGIN/counters.so", RTLD_NOW);
    module = library ? dlsym(library, "heapmark_counters") : NULL;
    return module ? module->open(request) : dlerror();
}

static void insist(const char *trouble)
{
    if (trouble)
        worker_end(WORKER_FAILED, "cannot count events: %s. \"--counters none\" goes without them",
                   trouble);
}

void counters_try(const struct worker_request *request, struct worker_event_plan *plan,
                  char reason[WORKER_REASON_BYTES])
{
    for (unsigned i = 0; i < WORKER_EVENTS; i++)
        plan->group[i] = -1;
    const char *trouble = open_module(request);
    if (module && !trouble)
        trouble = module->plan(plan);
    snprintf(reason, WORKER_REASON_BYTES, "%s", trouble ? trouble : "");
}

static void find_marks(void)
{
    start_mark = (void (*)(void))dlsym(RTLD_DEFAULT, SIMULATED_START_MARK);
    stop_mark = (void (*)(void))dlsym(RTLD_DEFAULT, SIMULATED_STOP_MARK);
    if (!start_mark || !stop_mark)
        worker_end(WORKER_FAILED, "simulated.so was not preloaded");
}

void counters_open(const struct worker_request *request)
{
    if (request->simulated)
        find_marks();
    if (!request->event_count)
        return;
    insist(open_module(request));
    /* The first count builds the event set, whose page faults are not the manager's. */
    counters_start();
    counters_stop((uint64_t[WORKER_EVENTS]){0});
}

void counters_start_process(void)
{
    if (start_mark)
        start_mark();
}

void counters_stop_process(void)
{
    if (stop_mark)
        stop_mark();
}

void counters_start(void)
{
    if (module)
        insist(module->start());
}

void counters_stop(uint64_t totals[WORKER_EVENTS])
{
    if (module)
        insist(module->stop(totals));
}

void counters_note_manager_thread(void)
{
    mailbox->result.own_threads = true;
    if (mailbox->request.simulated)
        worker_end(WORKER_SKIPPED,
                   "it has threads of its own, and valgrind runs one thread at a time");
}

void counters_leave_thread(void)
{
    if (module)
        module->leave_thread();
}
