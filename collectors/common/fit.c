/*
 * fit.c - the tree of bounds. Node n has the children 2n and 2n + 1, and the root is 1.
 */
#include "fit.h"

static void set_bound(struct fit *fit, size_t word, size_t bound)
{
    uint8_t *tree = fit->shortfall, shortfall = 64 - bound;
    for (size_t node = fit->leaves + word; node && tree[node] != shortfall; node /= 2) {
        tree[node] = shortfall;
        shortfall = heap_min(shortfall, tree[node ^ 1]);
    }
}

/* The first word from this one on whose bound is high enough; `leaves` or more if there is none. */
static size_t next_hopeful_word(const struct fit *fit, size_t word, size_t length)
{
    size_t node = fit->leaves + word, most = heap_excess(64, length);
    if (word >= fit->leaves)
        return word;
    while (fit->shortfall[node] > most) {
        while (node % 2)
            node /= 2;
        if (node++ == 0)
            return fit->leaves;
    }
    while (node < fit->leaves)
        node = 2 * node + (fit->shortfall[2 * node] > most);
    return node - fit->leaves;
}

bool fit_start(struct fit *fit, const uint64_t *bits, size_t first, size_t count)
{
    size_t leaves = 1;
    while (leaves * 64 < count)
        leaves *= 2;
    *fit = (struct fit){bits, first, count, leaves, heap_map(2 * leaves)};
    return fit->shortfall != NULL;
}

size_t fit_find(struct fit *fit, size_t length)
{
    for (size_t word = fit->first / 64;;) {
        word = next_hopeful_word(fit, word, length);
        if (word * 64 + length > fit->count)
            return 0;
        size_t from = heap_max(word * 64, fit->first), longest = 0;
        for (size_t word_end = heap_min(word * 64 + 64, fit->count); from < word_end;) {
            size_t end = bitmap_find(fit->bits, from, heap_min(from + length, fit->count), true);
            if (end - from == length)
                return from;
            longest = heap_max(longest, end - from);
            from = bitmap_find(fit->bits, end, heap_max(end, word_end), false);
        }
        set_bound(fit, word, heap_min(longest, 64));
        word = heap_max(word + 1, from / 64);
    }
}

void fit_cleared(struct fit *fit, size_t from, size_t to)
{
    for (size_t word = heap_excess(from, 64) / 64; word * 64 < to; word++)
        set_bound(fit, word, 64);
}
