/*
 * tree.c - the workload `tree`, as one would write it in C.
 *
 * Usage: tree LIVE_BYTES SEED
 */
#include "programs/peer.h"

#include <heapmark/workload.h>

struct node {
    struct node *child[2];
    uint64_t value;
};

static uint64_t stamp, checksum;

static struct node *build(unsigned depth)
{
    struct node *node = peer_checked(malloc(sizeof *node));
    node->value = stamp = data_next_stamp(stamp);
    node->child[0] = depth ? build(depth - 1) : NULL;
    node->child[1] = depth ? build(depth - 1) : NULL;
    return node;
}

static void walk(const struct node *node)
{
    checksum = data_fold(checksum, node->value);
    if (node->child[0])
        walk(node->child[0]);
    if (node->child[1])
        walk(node->child[1]);
}

static void drop(struct node *node)
{
    struct node *left = node->child[0], *right = node->child[1];
    free(node);
    if (left)
        drop(left);
    if (right)
        drop(right);
}

static uint64_t tree_bytes(unsigned depth)
{
    return ((UINT64_C(2) << depth) - 1) * sizeof(struct node);
}

static void churn(struct node **forest, uint64_t trees, uint64_t bytes, uint64_t *random)
{
    uint64_t round_bytes = tree_bytes(4) + 2 * tree_bytes(6) + tree_bytes(8);
    for (uint64_t round = bytes / round_bytes + 1; round; round--) {
        for (unsigned depth = 4; depth <= 8; depth += 2) {
            struct node *young = build(depth);
            walk(young);
            drop(young);
        }
        struct node **place = &forest[hm_draw(random, trees)];
        uint64_t turns = hm_draw(random, 16);
        for (unsigned i = 0; i < 4; i++)
            place = &(*place)->child[turns >> i & 1];
        drop(*place);
        *place = build(6);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t live_bytes = strtoull(argv[1], NULL, 10), random = strtoull(argv[2], NULL, 10);
    uint64_t trees = live_bytes / tree_bytes(10);
    struct node **forest = peer_checked(calloc(trees, sizeof *forest));
    for (uint64_t i = 0; i < trees; i++)
        forest[i] = build(10);
    churn(forest, trees, WARM_TURNOVER * live_bytes, &random);
    uint64_t start_ns = peer_now_ns();
    churn(forest, trees, TURNOVER * live_bytes, &random);
    uint64_t time_ns = peer_now_ns() - start_ns;
    free(forest);
    return peer_report(time_ns, checksum);
}
