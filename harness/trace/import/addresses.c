#include "trace/import/addresses.h"

#include "trace/memory.h"

#include <glib.h>

enum {
    FIRST_ENTRIES = 1 << 12,
    HUGE_PAGE_BYTES = 2 << 20,
};

static struct address_entry *new_entries(size_t count)
{
    size_t bytes = count * sizeof(struct address_entry);
    void *entries = g_aligned_alloc(1, bytes, MIN(bytes, HUGE_PAGE_BYTES));
    memory_prefer_huge_pages(entries, bytes);
    return memset(entries, 0, bytes);
}

void addresses_start(struct addresses *table)
{
    *table = (struct addresses){new_entries(FIRST_ENTRIES), FIRST_ENTRIES - 1};
}

void addresses_clear(struct addresses *table)
{
    g_aligned_free(table->entries);
}

void addresses_rebuild(struct addresses *table)
{
    struct addresses old = *table;
    table->mask = old.live > old.mask / 4 ? 2 * old.mask + 1 : old.mask;
    table->entries = new_entries(table->mask + 1);
    table->taken = old.live;
    for (size_t i = 0; i <= old.mask; i++)
        if (old.entries[i].is_live)
            *addresses_find(table, old.entries[i].address) = old.entries[i];
    addresses_clear(&old);
}
