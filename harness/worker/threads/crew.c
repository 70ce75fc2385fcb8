#include "worker/threads/crew.h"

#include "worker/outcome.h"
#include "worker/pages.h"
#include "worker/program.h"
#include "worker/threads/cores.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    STACK_BYTES = 1 << 20,
    USED_STACK_BYTES = 16 << 10, /* the thread's descriptor, its variables, and replay's calls */
};

struct crew crew;

__attribute__((noinline)) static void touch_main_stack(void)
{
    char depth[2 * USED_STACK_BYTES] = {0};
    pages_touch(depth, sizeof depth);
}

void crew_prepare(bool watches_pauses)
{
    crew.members = pages_take(program.thread_count * sizeof *crew.members);
    char *stacks = pages_reserve((program.thread_count - 1) * (size_t)STACK_BYTES);
    for (uint32_t number = 0; number < program.thread_count; number++) {
        struct member *member = &crew.members[number];
        member->mutator = number && program.header.recorded ? crew.members->mutator
                                                            : mutator_new(number, watches_pauses);
        sem_init(&member->go, 0, 0);
        if (number) {
            member->stack = stacks + (number - 1) * (size_t)STACK_BYTES;
            pages_touch(member->stack + STACK_BYTES - USED_STACK_BYTES, USED_STACK_BYTES);
        }
    }
    crew.members->alive = true;
    touch_main_stack();
}

void crew_pin(void)
{
    cores_pin(program.header.parallel ? program.thread_count : 1);
}

void crew_start(struct member *member, void *(*run)(void *member))
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, member->stack, STACK_BYTES);
    member->alive = true;
    /* The C library takes a thread's tables from the manager, and asserts this errno after a null.
     * It then gives EAGAIN, as for a limit on threads; but that would have changed errno. */
    errno = ENOMEM;
    int error =
        cores_start_thread(member - crew.members, &member->thread, &attributes, run, member);
    if (error == ENOMEM || (error == EAGAIN && errno == ENOMEM))
        worker_end(WORKER_OUT_OF_MEMORY, "it had no memory for the C library to start a thread");
    if (error)
        worker_end(WORKER_FAILED, "cannot start a thread of the trace: %s", strerrordesc_np(error));
    pthread_attr_destroy(&attributes);
}

void crew_join(struct member *member)
{
    pthread_join(member->thread, NULL);
    member->alive = false;
}

void crew_await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) /* a manager's signal woke it */
        continue;
}

uint64_t crew_checksum(void)
{
    uint64_t sum = 0;
    for (uint32_t number = 0; number < (program.header.recorded ? 1 : program.thread_count);
         number++)
        sum += crew.members[number].mutator->checksum;
    return sum;
}

void run_alone(void)
{
    for (const struct image_chunk *chunk; (chunk = program_next_chunk());) {
        bool timed = program_times(chunk);
        if (timed)
            meter_start();
        crew.replayer->run_code(crew.members->mutator, (const struct instruction *)(chunk + 1));
        if (timed)
            meter_stop();
    }
}
