/*
 * test_roots.c - under the malloc shim, bdwgc's roots follow the memory that a program maps.
 */
#include "support/testing.h"

static void trimmed_and_moved_mappings_keep_their_blocks(void **state)
{
    (void)state;
    struct finished run =
        RUN("env", ("LD_PRELOAD=" BUILD_DIR "/shim-gc.so " BUILD_DIR "/collectors/bdwgc.so"),
            (BUILD_DIR "/tests/collectors/mapper"));
    assert_int_equal(run.status, 0);
    assert_string_equal(run.out, "trimmed\nholed\nmoved\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trimmed_and_moved_mappings_keep_their_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
