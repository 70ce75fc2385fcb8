/*
 * Replay does what the model did, whatever the compiler made of the trace. Seeded random programs
 * mix every operation with locals and globals, open frames, and blocks that are inlined, unrolled
 * or called; each runs in every form of the interpreter.
 */
#include "support/typed.h"

enum {
    SEEDS = 6,
    BLOCKS = 8
};

/* In a statement T is the table, A and B are free slots that it leaves empty, and N is a size. */
static const char *const statements[] = {
    "r0 = random 24;A = T[r0];T[r0] = null;drop A;A = new node;write A 0 8;B = new bytes N;"
    "write B 0 16;A.data = B;clear B;T[r0] = A;clear A",
    "r1 = random 24;A = T[r1];read A 0 8;B = A.data;read B 3 13;clear A;clear B",
    "r2 = r2+5 mod 24;A = T[r2];resize A.data N;clear A",
    "r0 = random 23;A = T[r0+1];A = A.data;B = T[r0];B = B.data;copy A 1 B 2 11;clear A;clear B",
    "r3 = random 24;A = T[r3];r4 = random 2;A = A.data;write A r4*8 8;read A r4*4+1 8;clear A",
    "A = new table 2;B = new node;write B 0 8;A[1] = B;clear B;resize A N;B = A[1];read B 0 8;"
    "clear B;resize A 2;drop A",
    "A = new node;B = new node;write B 0 8;A.kid = B;B.parent = A;B.peer = T;B = A.kid.parent.kid;"
    "read B 0 8;clear B;drop A",
    "A = new pair;B = new pair;write B 0 8;A.right = B;B = new pair zeroed;A.left = B;B = A.right;"
    "read B 0 8;B = A.left;read B 0 8;clear B;drop A",
    "A = new link;B = new link;A.rest = B;clear B;drop A",
    "A = new bytes N zeroed align 64;read A 0 16;B = A;clear A;resize B N;read B 8 8;free B",
    "enter 3 T null;s2 = new bytes N;write s2 0 16;s1 = s0[3];read s1 0 8;A = leave s2;read A 0 "
    "16;free A",
    "enter 2;s0 = new pair frame;s1 = new bytes N frame zeroed;write s0 0 8;read s0 0 8;read s1 0 "
    "16;"
    "free s0;free s1;leave",
    "A = T[2];resize A.data N;write A 0 8;B = new bytes N;resize B N;write B 0 8;"
    "read B 0 8;free B;A.peer = T;A = A.peer;B = A;clear A;A = B[5];read A 0 8;clear A;clear B",
    "r5 = 6000000000;r5 = r5+5000000007 mod 11000000000;A = T[r5];read A 0 8;clear A;seed N",
};

static void add_statement(GString *text, GRand *random)
{
    static const char *const firsts[] = {"s1", "s3", "g1"}, *const seconds[] = {"s2", "g2", "g300"};
    const char *a = firsts[g_rand_int_range(random, 0, 3)],
               *b = seconds[g_rand_int_range(random, 0, 3)];
    const char *table = g_rand_boolean(random) ? "s0" : "g0";
    for (const char *c = statements[g_rand_int_range(random, 0, G_N_ELEMENTS(statements))]; *c; c++)
        if (*c == 'N')
            g_string_append_printf(
                text, "%d", g_rand_int_range(random, 16, g_rand_boolean(random) ? 100 : 5000));
        else if (*c == 'A' || *c == 'B' || *c == 'T')
            g_string_append(text, *c == 'A' ? a : *c == 'B' ? b : table);
        else
            g_string_append_c(text, *c);
    g_string_append_c(text, ';');
}

static void add_statements(GString *text, GRand *random, int count, int blocks)
{
    for (; count; count--) {
        int depth = g_rand_int_range(random, -200, 100), kind = g_rand_int_range(random, 0, 4);
        if (depth > 0)
            g_string_append_printf(text, "play down %d;", depth);
        if (kind == 0 && blocks)
            g_string_append_printf(text, "play b%d %d;", g_rand_int_range(random, 0, blocks),
                                   g_rand_int_range(random, 1, 10));
        else
            add_statement(text, random);
        if (depth > 0)
            g_string_append_printf(text, "play up %d;", depth);
    }
}

static struct prepared *random_program(unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new(
        "type node 8;field node.parent weak;field node.peer borrowed;field node.kid owned node;"
        "field node.data owned bytes;array table owned node;"
        "type pair 8;field pair.left owned pair;field pair.right owned pair;"
        "type link 0;field link.rest owned link;block down;enter 4 s0;end;block up;leave;end;"
        "block fill;s1 = new node zeroed;s2 = new bytes 16 zeroed;s1.data = s2;s0[r0] = s1;"
        "r0 = r0+1;end;s0 = new table 24;g0 = s0;play fill 24;clear s1;clear s2;");
    for (int block = 0; block < BLOCKS; block++) {
        g_string_append_printf(text, "block b%d;", block);
        add_statements(text, random, g_rand_int_range(random, 1, 4), block);
        g_string_append(text, "end;");
    }
    add_statements(text, random, 100, BLOCKS);
    g_string_append(text, "s1 = s0[1];phase second;read s1 0 8;clear s1;"); /* in a new chunk */
    for (int depth = 0; depth < 100; depth++) /* far enough to move the frame pointer */
        g_string_append(text, "enter 9 g0;");
    add_statements(text, random, 100, BLOCKS);
    return typed(text->str);
}

/* One for each form. A run is ok only if its checksum is the model's. */
static const char *const managers[] = {"glibc",    "region",       "semispace",   "mark-sweep",
                                       "refcount", "generational", "incremental", "bdwgc"};

static void every_form_gives_the_checksum(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(prepared_t) trace = random_program(seed);
        assert_int_not_equal(trace->facts.checksum, 0);
        for (size_t i = 0; i < G_N_ELEMENTS(managers); i++) {
            assert_true(replay_ok(trace, managers[i], WORKER_PASS_VERIFY)->verified.blocks >=
                        trace->facts.allocations);
            replay_ok(trace, managers[i], WORKER_PASS_TIME);
            replay_ok(trace, managers[i], WORKER_PASS_LATENCY);
        }
    }
}

/* A slot that replay failed to clear, or cleared too soon, shows when every allocation collects. */
static void roots_are_exact(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(prepared_t) trace = random_program(seed);
        replay_ok(trace, "semispace stress=on", WORKER_PASS_TIME);
    }
}

static void memory_pass_counts_the_live_bytes_of_the_model(void **state)
{
    (void)state;
    g_autoptr(prepared_t) trace = random_program(SEEDS);
    const struct trace_facts *facts = &trace->facts;
    for (size_t i = 0; i < G_N_ELEMENTS(managers); i++) {
        const struct worker_memory *memory =
            &replay_ok(trace, managers[i], WORKER_PASS_MEMORY)->memory;
        assert_int_equal(memory->peak_live_bytes, facts->peak_live_bytes);
        assert_int_equal(memory->points, facts->curve_points);
        for (uint32_t point = 0; point < memory->points; point++) {
            assert_int_equal(memory->curve[point].ops, facts->curve[point].ops);
            assert_int_equal(memory->curve[point].live_bytes, facts->curve[point].live_bytes);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_checksum),
        cmocka_unit_test(roots_are_exact),
        cmocka_unit_test(memory_pass_counts_the_live_bytes_of_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
