/*
 * fuzzer.c - what libFuzzer calls. --target=NAME picks the target, and --seeds=FOLDER is where its
 * seeds are put; libFuzzer passes over flags with two dashes. With neither, it lists the targets.
 */
#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SLOW_SECONDS = 5 /* of CPU time, so that a busy machine is no fault */
};

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t count, size_t room);

static const struct target *target = targets;

static const char *flag(char **words, const char *prefix)
{
    while (*words && !g_str_has_prefix(*words, prefix))
        words++;
    return *words ? *words + strlen(prefix) : NULL;
}

static void write_seeds(const char *folder)
{
    g_autoptr(GPtrArray) seeds = target_seeds(target);
    for (unsigned i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, i);
        size_t count = 0;
        const char *bytes = g_bytes_get_data(seeds->pdata[i], &count);
        g_assert(g_file_set_contents_full(path, bytes, (gssize)count, 0, 0666, NULL));
    }
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED const int *argc, char ***argv)
{
    const char *name = flag(*argv, "--target="), *folder = flag(*argv, "--seeds=");
    for (; target->name && g_strcmp0(target->name, name) != 0; target++)
        if (!name)
            puts(target->name);
    if (!target->name)
        exit(name != NULL);
    if (folder)
        write_seeds(folder);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    clock_t start = clock();
    target_run(target, bytes, count);
    if (clock() - start > SLOW_SECONDS * CLOCKS_PER_SEC)
        g_error("this input took over %d s", SLOW_SECONDS);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t count, size_t room, unsigned seed)
{
    g_autoptr(GRand) random = target->mutate && seed % 4 ? g_rand_new_with_seed(seed) : NULL;
    g_autoptr(GBytes) mutant = random ? target->mutate((char *)bytes, count, random) : NULL;
    if (!mutant || g_bytes_get_size(mutant) > room)
        return LLVMFuzzerMutate(bytes, count, room);
    const void *changed = g_bytes_get_data(mutant, &count);
    memcpy(bytes, changed, count);
    return count;
}
