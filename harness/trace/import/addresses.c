#include "trace/import/addresses.h"

#include "trace/memory.h"

#include <glib.h>

enum {
    FIRST_ENTRIES = 1 << 12
};

static struct address_entry *new_entries(size_t count)
{
    struct address_entry *entries = g_new0(struct address_entry, count);
    memory_prefer_huge_pages(entries, count * sizeof *entries);
    return entries;
}

void addresses_start(struct addresses *table)
{
    *table = (struct addresses){new_entries(FIRST_ENTRIES), FIRST_ENTRIES - 1};
}

void addresses_clear(struct addresses *table)
{
    g_free(table->entries);
}

/* In order from an empty entry on, so that all which lie before one in its run are settled. */
static void drop_freed(struct addresses *table)
{
    size_t start = addresses_find(table, 0) - table->entries;
    for (size_t i = 1; i <= table->mask; i++) {
        struct address_entry *place = &table->entries[(start + i) & table->mask], entry = *place;
        *place = (struct address_entry){0};
        if (entry.is_live)
            *addresses_find(table, entry.address) = entry;
    }
}

static void grow(struct addresses *table)
{
    struct addresses old = *table;
    table->mask = 2 * old.mask + 1;
    table->entries = new_entries(table->mask + 1);
    for (size_t i = 0; i <= old.mask; i++)
        if (old.entries[i].is_live)
            *addresses_find(table, old.entries[i].address) = old.entries[i];
    addresses_clear(&old);
}

void addresses_rebuild(struct addresses *table)
{
    if (table->live > table->mask / 3)
        grow(table);
    else
        drop_freed(table);
    table->taken = table->live;
}
