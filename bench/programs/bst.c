/*
 * bst.c - the workload `bst`, as one would write it in C. Unlike the trace, it compares the keys.
 *
 * Usage: bst LIVE_BYTES SEED
 */
#include "programs/peer.h"

#include <heapmark/workload.h>

struct node {
    struct node *child[2];
    struct item {
        uint64_t key, value[13];
    } item;
};

static uint64_t stamp, checksum;
static struct node *root;

static struct node **search(uint64_t key)
{
    struct node **link = &root;
    while (*link && (*link)->item.key != key)
        link = &(*link)->child[key > (*link)->item.key];
    return link;
}

static uint64_t insert(uint64_t *random)
{
    uint64_t key;
    struct node **link;
    do
        link = search(key = hm_draw(random, UINT64_MAX));
    while (*link);
    struct node *node = *link = peer_checked(malloc(sizeof *node));
    node->child[0] = node->child[1] = NULL;
    node->item.key = key;
    data_fill((char *)node->item.value, sizeof node->item.value, stamp = data_next_stamp(stamp));
    return key;
}

static void erase(uint64_t key)
{
    struct node **link = search(key), *node = peer_checked(*link);
    if (node->child[0] && node->child[1]) {
        for (link = &node->child[1]; (*link)->child[0];)
            link = &(*link)->child[0];
        node->item = (*link)->item;
        node = *link;
    }
    *link = node->child[node->child[1] != NULL];
    free(node);
}

static void churn(uint64_t *keys, uint64_t count, uint64_t steps, uint64_t *random)
{
    while (steps--) {
        uint64_t key = insert(random);
        const struct node *found = peer_checked(*search(keys[hm_draw(random, count)]));
        checksum = data_fold(checksum, found->item.value[0]);
        uint64_t *victim = &keys[hm_draw(random, count)];
        erase(*victim);
        *victim = key;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t live_bytes = strtoull(argv[1], NULL, 10), random = strtoull(argv[2], NULL, 10);
    uint64_t count = live_bytes / sizeof *root, *keys = peer_checked(calloc(count, sizeof *keys));
    for (uint64_t i = 0; i < count; i++)
        keys[i] = insert(&random);
    churn(keys, count, WARM_TURNOVER * live_bytes / sizeof *root, &random);
    uint64_t start_ns = peer_now_ns();
    churn(keys, count, TURNOVER * live_bytes / sizeof *root, &random);
    uint64_t time_ns = peer_now_ns() - start_ns;
    free(keys);
    return peer_report(time_ns, checksum);
}
