/*
 * test_fuzz.c - each target gets its seeds, and the same few hundred changes of them every time.
 */
#include "fuzz/fuzz.h"

#include "support/testing.h"

enum {
    MUTANTS = 300
};

static GBytes *any_of(const GPtrArray *seeds, GRand *random)
{
    return seeds->pdata[g_rand_int_range(random, 0, (int)seeds->len)];
}

/* Cuts a few bytes out, and puts in one at random or a piece of another seed. */
static GBytes *spliced(const char *bytes, size_t count, GBytes *other, GRand *random)
{
    GString *text = g_string_new_len(bytes, (gssize)count);
    int at = g_rand_int_range(random, 0, (int)count + 1),
        most = 1 << g_rand_int_range(random, 1, 6);
    int other_count = (int)g_bytes_get_size(other), from = g_rand_int_range(random, 0, other_count);
    int cut = g_rand_int_range(random, 0, most), added = g_rand_int_range(random, 0, most);
    g_string_erase(text, at, MIN(cut, (int)count - at));
    if (g_rand_boolean(random))
        g_string_insert_c(text, at, (char)g_rand_int(random));
    else
        g_string_insert_len(text, at, (const char *)g_bytes_get_data(other, NULL) + from,
                            MIN(added, other_count - from));
    return g_string_free_to_bytes(text);
}

static void run(const struct target *target, GBytes *input)
{
    target_run(target, g_bytes_get_data(input, NULL), g_bytes_get_size(input));
}

static void survives(void **state)
{
    const struct target *target = *state;
    g_autoptr(GPtrArray) seeds = target_seeds(target);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    assert_true(seeds->len > 0);
    for (unsigned i = 0; i < seeds->len; i++)
        run(target, seeds->pdata[i]);
    for (int i = 0; i < MUTANTS; i++) {
        size_t count = 0;
        const char *bytes = g_bytes_get_data(any_of(seeds, random), &count);
        g_autoptr(GBytes) mutant =
            target->mutate && i % 4 ? target->mutate(bytes, count, random) : NULL;
        if (!mutant)
            mutant = spliced(bytes, count, any_of(seeds, random), random);
        run(target, mutant);
    }
}

int main(void)
{
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(struct CMUnitTest));
    for (const struct target *target = targets; target->name; target++)
        g_array_append_vals(
            tests, &(struct CMUnitTest){target->name, survives, .initial_state = (void *)target},
            1);
    return _cmocka_run_group_tests("fuzz", (void *)tests->data, tests->len, NULL, NULL);
}
