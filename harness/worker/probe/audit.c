#include "worker/probe/audit.h"

#include "worker/pages.h"
#include "worker/probe/evidence.h"
#include "worker/program.h"

static uint64_t audited_collections, located_collections;
static uint32_t *reached; /* by the walk in hand, in order */

void audit_prepare(void)
{
    reached = pages_reserve(program_most_objects() * sizeof *reached);
}

static uint32_t reach(void *object, uint32_t count)
{
    if (!object)
        return count;
    struct entry *entry = entry_of(object);
    if (entry->audit == ledger.audits) {
        if (entry->address != object)
            fault_in(entry, "is in two places at once");
        return count;
    }
    entry->audit = ledger.audits;
    entry->address = object;
    reached[count] = entry - ledger.entries;
    return count + 1;
}

/* From the roots, since only they know where a collector has put things. Returns how many. */
static uint32_t walk_graph(void **frame, bool checks)
{
    uint32_t count = 0;
    ledger.audits++;
    for (void **root = client.gc.roots; root < frame + program.header.frame_reach; root++)
        count = reach(*root, count);
    for (uint32_t next = 0; next < count; next++) {
        const struct entry *entry = &ledger.entries[reached[next]];
        void **refs = (void **)entry->address + program.types[entry->shape.type].array;
        if (checks) {
            claim(entry);
            check_contents(entry, entry->address);
        }
        for (uint32_t i = 0; i < entry->shape.refs; i++)
            count = reach(refs[i], count);
    }
    located_collections = client.collections;
    ledger.stale = false;
    return count;
}

void audit_graph(void **frame)
{
    for (uint32_t count = walk_graph(frame, true); count--;)
        vacate(&ledger.entries[reached[count]]);
    audited_collections = client.collections;
}

uint32_t audit_locate(void **frame)
{
    bool moved = client.header_bytes && (ledger.stale || client.collections != located_collections);
    if (frame && client.collected && (moved || mailbox->request.snapshots.leaks))
        walk_graph(frame, false);
    return ledger.audits;
}

bool audit_is_current(void)
{
    return client.collections == audited_collections;
}
