/*
 * test_forms.c - the text and binary forms keep every operation.
 */
#include "support/testing.h"
#include "trace/binary/form.h"
#include "trace/source.h"
#include "trace/writer.h"

#include <heapmark/workload.h>

/* Sums up the operations that pass, and hands them to a writer, if it has one. */
struct tap {
    struct trace_sink sink;
    struct trace_writer *writer;
    uint64_t digest;
};

static void fold(struct tap *tap, uint64_t value)
{
    tap->digest = (tap->digest ^ value) * 0x9e3779b97f4a7c15 + (tap->digest >> 29) + 1;
}

static void tap_op(struct hm_trace *trace, const struct hm_op *op)
{
    struct tap *tap = (struct tap *)trace;
    const uint64_t members[] = {op->code,
                                op->flags,
                                op->reference,
                                op->slot,
                                op->other,
                                op->id,
                                op->target,
                                op->align,
                                op->count,
                                op->at.offset,
                                op->at.scale,
                                op->at.reg,
                                op->other_at.offset,
                                op->other_at.scale,
                                op->other_at.reg,
                                op->name ? g_str_hash(op->name) : 0};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        fold(tap, members[i]);
    for (uint32_t i = 0; i < op->list_length; i++)
        fold(tap, op->list[i]);
    if (tap->writer)
        tap->writer->trace.emit(&tap->writer->trace, op);
}

static struct tap tap_open(const char *name)
{
    struct tap tap = {.sink.trace.emit = tap_op};
    if (name)
        tap.writer = writer_new(writer_form_for(name), fopen(scratch_path(name), "w"));
    return tap;
}

static uint64_t tap_close(struct tap *tap)
{
    if (tap->writer) {
        assert_true(writer_finish(tap->writer, NULL));
        fclose(tap->writer->file);
        writer_free(tap->writer);
    }
    return tap->digest;
}

static uint64_t convert(const char *from, const char *to)
{
    g_autoptr(GError) error = NULL;
    struct tap tap = tap_open(to);
    if (!source_read(scratch_path(from), &tap.sink, NULL, &error))
        fail_msg("%s", error->message);
    return tap_close(&tap);
}

static void assert_round_trip(struct tap *text)
{
    uint64_t digest = tap_close(text);
    assert_int_equal(convert("first.txt", "between.hmt"), digest);
    assert_int_equal(convert("between.hmt", "second.txt"), digest);
    assert_string_equal(file_text(scratch_path("first.txt")),
                        file_text(scratch_path("second.txt")));
}

/* Random operations, well spelt but with no sense. */

static uint64_t seed;

static uint64_t below(uint64_t bound)
{
    return hm_draw(&seed, bound);
}

static uint64_t any_number(void)
{
    return UINT64_MAX >> below(64) & (below(4) ? below(UINT64_MAX) : UINT64_MAX);
}

static hm_slot any_slot(void)
{
    return below(2) ? below(HM_FRAME_SLOTS) : HM_GLOBAL + (hm_slot)any_number() / 4;
}

static hm_slot any_value(void)
{
    return below(4) ? any_slot() : HM_NULL;
}

static struct hm_at any_at(void)
{
    uint32_t scale = below(2) ? below(2) : (uint32_t)any_number();
    return hm_indexed(scale ? below(HM_REGISTERS) : 0, scale, below(2) ? any_number() : 0);
}

/* Keywords and slots make good names too. */
static void declare_all(struct hm_trace *t)
{
    hm_type(t, "new", any_number());
    hm_type(t, "Zeroed", 0);
    hm_array(t, "bytes-2", HM_OWNED, 3);
    hm_array(t, "_s0", HM_BORROWED, 0);
    hm_field(t, 1, "null", HM_OWNED, below(5));
    hm_field(t, 2, "s1", HM_BORROWED, 0);
    hm_field(t, 1, "r0", HM_WEAK, 0);
    hm_queue(t, "receive", any_number());
    hm_barrier(t, "mod", any_number());
    hm_block(t, "end");
    hm_seed(t, any_number());
    hm_end(t);
}

static void emit_any(struct hm_trace *t)
{
    uint32_t field = 1 + below(3), type = below(5), path[] = {field, 1 + below(3), 1 + below(3)};
    hm_slot slot = any_slot(), values[] = {any_value(), any_value(), any_value()};
    uint64_t count = any_number();
    switch (below(26)) { // clang-format off
    case 0: hm_new_with(t, slot, type, type == 1 || type == 2 ? 0 : count, below(4), below(2) << below(31)); break;
    case 1: hm_resize(t, slot, count); break;
    case 2: hm_resize_field(t, slot, field, count); break;
    case 3: hm_resize_element(t, slot, any_at(), count); break;
    case 4: hm_free(t, slot); break;
    case 5: hm_drop(t, slot); break;
    case 6: hm_follow(t, slot, any_slot(), path, below(4)); break;
    case 7: hm_load_element(t, slot, any_slot(), any_at()); break;
    case 8: hm_store(t, slot, field, values[0]); break;
    case 9: hm_store_element(t, slot, any_at(), values[0]); break;
    case 10: hm_set(t, slot, values[0]); break;
    case 11: hm_clear(t, slot); break;
    case 12: hm_write(t, slot, any_at(), count); break;
    case 13: hm_read(t, slot, any_at(), count); break;
    case 14: hm_copy(t, slot, any_at(), any_slot(), any_at(), count); break;
    case 15: hm_index(t, below(HM_REGISTERS), any_at(), below(2) * count); break;
    case 16: hm_random(t, below(HM_REGISTERS), count); break;
    case 17: hm_enter(t, (uint32_t)count, values, below(4)); break;
    case 18: hm_leave(t, values[0], values[0] == HM_NULL ? HM_NULL : slot); break;
    case 19: hm_play(t, 0, count); break;
    case 20: hm_phase(t, "timed", below(2)); break;
    case 21: hm_thread(t, (uint32_t)count); break;
    case 22: hm_send(t, 0, slot); break;
    case 23: hm_receive(t, slot, 0); break;
    case 24: hm_wait(t, 0); break;
    default: HM_EMIT(t, .code = HM_EXIT); // clang-format on
    }
}

static void any_operations_survive_both_forms(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 20; round++) {
        seed = round;
        struct tap tap = tap_open("first.txt");
        if (round % 2)
            HM_EMIT(&tap.sink.trace, .code = HM_RECORDED);
        declare_all(&tap.sink.trace);
        for (int i = 0; i < 2000; i++)
            emit_any(&tap.sink.trace);
        assert_round_trip(&tap);
    }
}

/* Blocks of every age, in slots that are mostly, but not always, the ones that the form expects. */
static void emit_recording(struct hm_trace *t, unsigned calls)
{
    g_autoptr(GArray) live = g_array_new(false, false, sizeof(hm_slot));
    g_autoptr(GArray) freed = g_array_new(false, false, sizeof(hm_slot));
    hm_slot fresh = HM_GLOBAL, slot = 0;
    HM_EMIT(t, .code = HM_RECORDED);
    while (calls--) {
        if (!live->len || below(100) < 52) {
            unsigned i = below(50) ? freed->len - 1 : below(freed->len);
            slot = freed->len ? g_array_index(freed, hm_slot, i) : fresh++;
            if (freed->len)
                g_array_remove_index_fast(freed, i);
            g_array_append_val(live, slot);
            hm_new_with(t, slot, HM_RAW, below(1 << below(16)), !below(8), below(50) ? 0 : 64);
            continue;
        }
        unsigned reach = 1U << below(20), i = live->len - 1 - below(MIN(live->len, reach));
        slot = g_array_index(live, hm_slot, i);
        if (!below(20)) {
            hm_thread(t, below(3));
            hm_resize(t, slot, 1 + below(5000));
            continue;
        }
        hm_free(t, slot);
        g_array_remove_index_fast(live, i);
        g_array_append_val(freed, slot);
    }
}

static void recordings_survive_both_forms(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 8; round++) {
        seed = round;
        struct tap tap = tap_open("first.txt");
        emit_recording(&tap.sink.trace, 1 << (4 + 2 * round));
        assert_round_trip(&tap);
    }
}

static void blocks_older_than_the_window_keep_their_slots(void **state)
{
    (void)state;
    struct tap tap = tap_open("long.hmt");
    struct hm_trace *t = &tap.sink.trace;
    HM_EMIT(t, .code = HM_RECORDED);
    for (hm_slot i = 0; i < 6; i++)
        hm_new(t, HM_GLOBAL + i, HM_RAW, 100);
    for (unsigned i = 0; i < WINDOW_BIRTHS - 3; i++) {
        hm_new(t, HM_GLOBAL + 6, HM_RAW, 8);
        hm_free(t, HM_GLOBAL + 6);
    }
    for (hm_slot i = 6; i-- > 0;)
        hm_free(t, HM_GLOBAL + i);
    uint64_t digest = tap_close(&tap);
    assert_int_equal(convert("long.hmt", NULL), digest);
}

/* The stored form of this trace may not change while its version is 1. */
static void version_1_stays_readable(void **state)
{
    (void)state;
    static const char stored[] = "heapmark binary 1\n\x00\x00\x88\x33\x80\x01\x31\x07\x41"
                                 "\x35\x00\x05\x08\x89\x10\x01\x03\x40\x1d\x00\x30";
    assert_true(g_file_set_contents(scratch_path("pinned"), stored, sizeof stored - 1, NULL));
    assert_string_equal(HEAPMARK("trace", "dump", "pinned").out,
                        "heapmark trace 1\nrecorded\ng0 = new bytes 8\ng1 = new bytes 128 zeroed\n"
                        "thread 7\nfree g0\nresize g1 5\ng0 = new bytes 3 align 64\nexit\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_operations_survive_both_forms),
        cmocka_unit_test(recordings_survive_both_forms),
        cmocka_unit_test(blocks_older_than_the_window_keep_their_slots),
        cmocka_unit_test(version_1_stays_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
