/*
 * test_random_calls.c - record, then dump, gives the calls that a random program says it made.
 */
#include "support/traces.h"

#include <stdbool.h>

/* The calls between the two marks, with each global replaced by its block's number of birth. */
static char *by_birth(const char *dumped)
{
    g_auto(GStrv) calls = g_strsplit(strstr(dumped, "new bytes 7777777; "), "; ", -1);
    g_autoptr(GHashTable) births = g_hash_table_new(NULL, NULL);
    GString *text = g_string_new(NULL);
    size_t count = 0;
    for (char **call = calls + 2; *call && !strstr(*call, "7777777"); call++) {
        char *rest = NULL, *global = strchr(*call, 'g');
        assert_non_null(global);
        void *key = GSIZE_TO_POINTER(g_ascii_strtoull(global + 1, &rest, 10));
        if (global == *call)
            g_hash_table_insert(births, key, GSIZE_TO_POINTER(count++));
        g_string_append_printf(text, "%.*sb%zu%s; ", (int)(global - *call), *call,
                               GPOINTER_TO_SIZE(g_hash_table_lookup(births, key)), rest);
    }
    return g_string_free(text, false);
}

static void the_dump_has_every_call_on_the_right_block(void **state)
{
    (void)state;
    static const char *const preloads[] = {
        "LD_PRELOAD=", "LD_PRELOAD=libjemalloc.so.2", "LD_PRELOAD=libtcmalloc_minimal.so.4",
        "LD_PRELOAD=libtbbmalloc_proxy.so.2", "LD_PRELOAD=libmimalloc.so.2"};
    for (size_t i = 0; i < G_N_ELEMENTS(preloads); i++) {
        const char seed[] = {(char)('2' + i), '\0'};
        struct finished record = HEAPMARK("record", "--force", "-o", "t", "--", "env", preloads[i],
                                          SUBJECT("random_calls"), seed);
        assert_int_equal(record.status, 0);
        assert_contains(record.out, "resize b");
        g_autofree char *dumped = by_birth(recorded_calls("t"));
        assert_true(g_str_equal(dumped, record.out));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_dump_has_every_call_on_the_right_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
