#include "trace/model/recording.h"

#include "trace/model/slots.h"
#include "trace/model/syntax.h"

enum {
    ALIVE = SLOT_NULL
}; /* a recording has no nulls, so their tag is free */

static bool is_alive(const struct recorded_block *block)
{
    return (block->state & SLOT_TAG_MASK) == ALIVE;
}

static void run_new(struct recording *recording, struct recorded_block *block,
                    const struct hm_op *op, uint32_t thread)
{
    struct tally *tally = &recording->machine->heap.tally;
    if (is_alive(block))
        tally_leak(tally, block->bytes);
    tally_birth(tally, op->count, op);
    *block =
        (struct recorded_block){op->count, tally->facts.allocated_bytes << SLOT_TAG_BITS | ALIVE,
                                thread, recording->youngest};
    recording->youngest = op->slot;
}

static bool run_on_living(struct recording *recording, struct recorded_block *block,
                          const struct hm_op *op, uint32_t thread)
{
    struct machine *machine = recording->machine;
    struct tally *tally = &machine->heap.tally;
    if (!is_alive(block))
        return slot_refuse_use(machine, op->slot, block->state);
    if (op->slot != recording->youngest)
        tally_lose(tally, HM_LAST_IN_FIRST_OUT);
    if (op->code == HM_FREE) {
        tally_death(tally, block->bytes, block->state >> SLOT_TAG_BITS, block->thread != thread);
        block->state = slot_emptied(machine, SLOT_FREED);
        recording->youngest = block->older;
        return true;
    }
    if (!syntax_check_resize(machine->program, program_type(machine->program, HM_RAW), op->count))
        return false;
    tally_resize(tally, block->bytes, op->count);
    block->bytes = op->count;
    return true;
}

bool recording_run(struct recording *recording, const struct hm_op *op, uint32_t thread,
                   uint64_t *old_bytes)
{
    uint32_t number = op->slot - HM_GLOBAL;
    if (number >= recording->blocks->len &&
        !slot_make_global(recording->machine, recording->blocks, number))
        return false;
    struct recorded_block *block = &g_array_index(recording->blocks, struct recorded_block, number);
    *old_bytes = block->bytes;
    if (op->code == HM_NEW)
        run_new(recording, block, op, thread);
    else if (!run_on_living(recording, block, op, thread))
        return false;
    struct tally *tally = &recording->machine->heap.tally;
    tally_step(tally);
    return hm_likely(tally->facts.final_live_bytes <= LIMIT_LIVE_BYTES &&
                     tally->facts.allocated_bytes <= LIMIT_ALLOCATED_BYTES) ||
           refuse(recording->machine->refusal,
                  "a trace may have at most 64T live at once, and allocate 2^60 bytes in all");
}

void recording_init(struct recording *recording, struct machine *machine)
{
    *recording =
        (struct recording){machine, g_array_new(false, true, sizeof(struct recorded_block))};
}

void recording_clear(struct recording *recording)
{
    g_array_unref(recording->blocks);
}
