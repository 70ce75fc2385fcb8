#include "worker/probe/ledger.h"

#include "worker/client.h"
#include "worker/outcome.h"
#include "worker/pages.h"
#include "worker/program.h"

struct ledger ledger;

/* A collector may still read a dead object's layout, so a number is reused only for its shape. */
static uint32_t *vacant_by_layout;

static uint32_t *chains;
static uint64_t chain_count = 1024;

/* Neighbouring blocks get neighbouring chains, which keeps the table in the cache. */
static uint32_t *chain_of(const char *address)
{
    uintptr_t bits = (uintptr_t)address;
    return &chains[((bits >> 4) + (bits >> 12) * 37 + (bits >> 24) * 4099) & (chain_count - 1)];
}

static void chain(struct entry *entry)
{
    uint32_t *head = chain_of(entry->address);
    entry->next = *head;
    *head = entry - ledger.entries;
}

static void unchain(const struct entry *entry)
{
    uint32_t *link = chain_of(entry->address);
    while (&ledger.entries[*link] != entry)
        link = &ledger.entries[*link].next;
    *link = entry->next;
}

static void grow_chains(void)
{
    pages_release(chains, chain_count * sizeof *chains);
    chain_count *= 4;
    chains = pages_reserve(chain_count * sizeof *chains);
    for (uint32_t number = ledger.first; number < ledger.end; number++)
        if (ledger.entries[number].address)
            chain(&ledger.entries[number]);
}

void ledger_prepare(void)
{
    ledger.first = ledger.end = program.shape_count + 1;
    ledger.entries = pages_reserve((ledger.first + program_most_objects()) * sizeof(struct entry));
    vacant_by_layout = pages_reserve(ledger.first * sizeof *vacant_by_layout);
    chains = pages_reserve(chain_count * sizeof *chains);
}

static uint32_t take_number(uint32_t layout)
{
    uint32_t number = vacant_by_layout[layout];
    if (number) {
        vacant_by_layout[layout] = ledger.entries[number].next;
        return number;
    }
    if (ledger.end == program.shape_count + program_most_objects())
        worker_end(WORKER_FAILED, "the trace has too many objects to verify");
    if (client.header_bytes)
        client.layouts[ledger.end] = client.layouts[layout];
    return ledger.end++;
}

struct entry *ledger_add(char *object, const struct image_shape *shape, uint32_t layout)
{
    if (!client.header_bytes) {
        layout = 0;
        if (ledger.live >= chain_count / 2)
            grow_chains();
    }
    uint32_t number = take_number(layout);
    struct entry *entry = &ledger.entries[number];
    *entry = (struct entry){object, *shape, .layout = layout};
    if (client.header_bytes)
        hm_header_of(object)->layout = number;
    else
        chain(entry);
    ledger.live++;
    return entry;
}

void ledger_remove(struct entry *entry)
{
    if (!client.header_bytes)
        unchain(entry);
    entry->address = NULL;
    entry->next = vacant_by_layout[entry->layout];
    vacant_by_layout[entry->layout] = entry - ledger.entries;
    ledger.live--;
}

void ledger_move(struct entry *entry, char *address)
{
    unchain(entry);
    entry->address = address;
    chain(entry);
}

struct entry *ledger_find(void *object)
{
    if (client.header_bytes) {
        uint32_t number = object ? hm_header_of(object)->layout : 0;
        bool known =
            number >= ledger.first && number < ledger.end && ledger.entries[number].address;
        return known ? &ledger.entries[number] : NULL;
    }
    for (uint32_t number = *chain_of(object); number; number = ledger.entries[number].next)
        if (ledger.entries[number].address == object)
            return &ledger.entries[number];
    return NULL;
}
