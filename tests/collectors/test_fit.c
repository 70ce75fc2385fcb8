/*
 * test_fit.c - the search for free pages, against one that looks at every bit.
 */
#include "../../collectors/common/fit.h"
#include "support/testing.h"

#include <heapmark/workload.h>

enum {
    MOST_BITS = 4096,
    RUNS = 150,
};

static size_t plain_find(const struct fit *fit, size_t length)
{
    for (size_t bit = fit->first, clear = 0; bit < fit->count; bit++) {
        clear = bitmap_test(fit->bits, bit) ? 0 : clear + 1;
        if (clear == length)
            return bit + 1 - length;
    }
    return 0;
}

static void take_and_give_at_random(size_t first, size_t count, uint64_t seed)
{
    uint64_t bits[MOST_BITS / 64] = {0};
    size_t starts[RUNS] = {0}, ends[RUNS] = {0};
    struct fit fit;
    assert_true(fit_start(&fit, bits, first, count));
    for (int step = 0; step < 5000; step++) {
        size_t run = hm_draw(&seed, RUNS), length = 1 + hm_draw(&seed, step % 5 ? 20 : 200);
        bitmap_fill(bits, starts[run], ends[run], false);
        fit_cleared(&fit, starts[run], ends[run]);
        starts[run] = fit_find(&fit, length);
        assert_int_equal(starts[run], plain_find(&fit, length));
        ends[run] = starts[run] ? starts[run] + length : 0;
        bitmap_fill(bits, starts[run], ends[run], true);
    }
}

static void it_finds_the_lowest_run_that_is_long_enough(void **state)
{
    (void)state;
    static const size_t ranges[][2] = {{1, 1},     {1, 64},     {3, 65},
                                       {64, 2048}, {700, 3001}, {1, 4096}};
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
        take_and_give_at_random(ranges[i][0], ranges[i][1], i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_the_lowest_run_that_is_long_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
