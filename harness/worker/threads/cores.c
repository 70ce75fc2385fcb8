#include "worker/threads/cores.h"

#include "worker/counters.h"
#include <dlfcn.h>
#include <sched.h>
#include <stdbool.h>

typedef int thread_maker(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static cpu_set_t cores;
static int main_core;
static bool pinned, spread;

static thread_maker *real_pthread_create(void)
{
    static thread_maker *_Atomic real;
    if (!real)
        real = (thread_maker *)dlsym(RTLD_NEXT, "pthread_create");
    return real;
}

/* The main thread's core, then the others in turn. */
static cpu_set_t core_for(uint32_t number)
{
    int core = main_core;
    while (number)
        number -= CPU_ISSET(core = (core + 1) % CPU_SETSIZE, &cores) != 0;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    return one;
}

void cores_pin(uint32_t threads_at_once)
{
    real_pthread_create(); /* so that the look-up is off the clock */
    main_core = sched_getcpu();
    if (main_core < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0 ||
        threads_at_once > (uint32_t)CPU_COUNT(&cores))
        return;
    spread = threads_at_once > 1;
    __atomic_store_n(&pinned, true, __ATOMIC_RELEASE);
    cpu_set_t one = core_for(0);
    sched_setaffinity(0, sizeof one, &one);
}

int cores_start_thread(uint32_t number, pthread_t *thread, pthread_attr_t *attributes,
                       void *(*run)(void *), void *argument)
{
    if (spread) {
        cpu_set_t one = core_for(number);
        int error = pthread_attr_setaffinity_np(attributes, sizeof one, &one);
        if (error)
            return error;
    }
    return real_pthread_create()(thread, attributes, run, argument);
}

/* A manager's calls come here. A thread inherits its maker's cores, so one that a manager starts
 * only when it first has work for it would otherwise compete with replay for a single core. */
__attribute__((visibility("default"))) int pthread_create(pthread_t *thread,
                                                          const pthread_attr_t *attributes,
                                                          void *(*run)(void *), void *argument)
{
    counters_note_manager_thread();
    cpu_set_t own;
    bool widened = __atomic_load_n(&pinned, __ATOMIC_ACQUIRE) &&
                   sched_getaffinity(0, sizeof own, &own) == 0 &&
                   sched_setaffinity(0, sizeof cores, &cores) == 0;
    int error = real_pthread_create()(thread, attributes, run, argument);
    if (widened)
        sched_setaffinity(0, sizeof own, &own);
    return error;
}
