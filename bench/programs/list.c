/*
 * list.c - the workload `list`, as one would write it in C.
 *
 * Usage: list LIVE_BYTES SEED
 */
#include "programs/peer.h"

#include <heapmark/workload.h>

enum {
    EDITS = 16,
    PATTERNS = 4
};
enum edit {
    STEP,
    INSERT,
    REMOVE,
    KINDS
};

struct node {
    struct node *next;
    uint64_t value, unused;
};

static uint64_t stamp, checksum;
static uint8_t patterns[PATTERNS][KINDS * EDITS];

static void draw_pattern(uint8_t *pattern, uint64_t *random)
{
    uint64_t left[KINDS] = {EDITS, EDITS, EDITS};
    for (uint64_t total = KINDS * EDITS; total; total--) {
        uint64_t draw = hm_draw(random, total);
        *pattern = (draw >= left[STEP]) + (draw >= left[STEP] + left[INSERT]);
        left[*pattern++]--;
    }
}

static struct node *insert_after(struct node *cursor)
{
    struct node *node = peer_checked(malloc(sizeof *node));
    node->value = stamp = data_next_stamp(stamp);
    node->next = cursor->next;
    return cursor->next = node;
}

static struct node *edit_stretch(struct node *cursor, const uint8_t *pattern)
{
    for (int i = 0; i < KINDS * EDITS; i++) {
        struct node *next = cursor->next;
        if (pattern[i] == INSERT) {
            cursor = insert_after(cursor);
        } else if (!next) {
            abort();
        } else if (pattern[i] == STEP) {
            cursor = next;
            checksum = data_fold(checksum, cursor->value);
        } else {
            cursor->next = next->next;
            free(next);
        }
    }
    return cursor;
}

static void churn(struct node *head, unsigned sweeps, uint64_t stretches, uint64_t *random)
{
    while (sweeps--) {
        struct node *cursor = head;
        for (uint64_t i = 0; i < stretches; i++)
            cursor = edit_stretch(cursor, patterns[hm_draw(random, PATTERNS)]);
    }
}

int main(int argc, char **argv)
{
    static struct node *head;
    if (argc != 3)
        return 2;
    uint64_t live_bytes = strtoull(argv[1], NULL, 10), random = strtoull(argv[2], NULL, 10);
    uint64_t stretches = live_bytes / sizeof *head / (2 * EDITS);
    for (int i = 0; i < PATTERNS; i++)
        draw_pattern(patterns[i], &random);
    struct node *tail = head = peer_checked(malloc(sizeof *head));
    head->next = NULL;
    for (uint64_t i = 0; i < stretches * 2 * EDITS; i++)
        tail = insert_after(tail);
    churn(head, 2 * WARM_TURNOVER, stretches, &random);
    uint64_t start_ns = peer_now_ns();
    churn(head, 2 * TURNOVER, stretches, &random);
    uint64_t time_ns = peer_now_ns() - start_ns;
    return peer_report(time_ns, checksum);
}
