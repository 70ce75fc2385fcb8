#include "trace/model/program.h"

#include "trace/bounds.h"
#include <inttypes.h>

enum {
    FIELD_BYTES = 256 /* that the model holds for one, with its names; there may be millions */
};

static void free_type(void *data)
{
    struct type *type = data;
    g_ptr_array_unref(type->fields);
    g_free(type->name);
    g_free(type);
}

static void free_field(void *data)
{
    struct field *field = data;
    g_free(field->name);
    g_free(field);
}

static void free_block(void *data)
{
    struct block *block = data;
    g_array_unref(block->steps);
    g_free(block->name);
    g_free(block);
}

static void free_meeting(void *data)
{
    struct meeting *meeting = data;
    g_free(meeting->name);
    g_free(meeting);
}

struct step step_keep(const struct hm_op *op, uint64_t place)
{
    struct step step = {.op = *op, .place = place};
    step.op.list = g_memdup2(op->list, op->list_length * sizeof *op->list);
    return step;
}

void step_clear(void *step)
{
    g_free((void *)((struct step *)step)->op.list);
}

GArray *step_array_new(void)
{
    GArray *steps = g_array_new(false, false, sizeof(struct step));
    g_array_set_clear_func(steps, step_clear);
    return steps;
}

bool program_keep(struct program *program, GArray *steps, const struct hm_op *op)
{
    if (!room_take(&program->room, step_kept_bytes(op)))
        return false;
    struct step step = step_keep(op, program->refusal->place);
    g_array_append_val(steps, step);
    return true;
}

static bool claim_name(struct program *program, const char *sort, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_hash_table_add(program->names, g_strconcat(sort, " ", lower, NULL)))
        return true;
    return refuse(program->refusal, "there is a %s named \"%s\" already", sort, name);
}

static struct type *add_type(struct program *program, const char *name, enum type_kind kind)
{
    struct type *type = g_new(struct type, 1);
    *type = (struct type){.name = g_strdup(name),
                          .id = program->types->len,
                          .kind = kind,
                          .fields = g_ptr_array_new()};
    g_ptr_array_add(program->types, type);
    return type;
}

static bool declare_type(struct program *program, const struct hm_op *op)
{
    if (program->types->len > LIMIT_TYPES)
        return refuse(program->refusal, "a trace may declare at most %d types", LIMIT_TYPES);
    if (!claim_name(program, "type", op->name))
        return false;
    if (op->code == HM_TYPE) {
        add_type(program, op->name, TYPE_RECORD)->data_bytes = op->count;
    } else {
        struct type *type = add_type(program, op->name, TYPE_ARRAY);
        type->element = (struct field){type->name, type->id, op->target, op->reference};
    }
    return true;
}

static bool declare_field(struct program *program, const struct hm_op *op)
{
    struct type *holder = program_type(program, op->id);
    if (holder->kind != TYPE_RECORD)
        return refuse(program->refusal, "\"%s\" is no record, so it has no fields", holder->name);
    if (holder->sealed)
        return refuse(program->refusal, "declare the fields of \"%s\" before its first \"new\"",
                      holder->name);
    if (holder->refs == LIMIT_FIELDS)
        return refuse(program->refusal, "a type may have at most %d fields", LIMIT_FIELDS);
    if (!room_take(&program->room, FIELD_BYTES) || !claim_name(program, "field", op->name))
        return false;

    struct field *field = g_new(struct field, 1);
    *field = (struct field){g_strdup(op->name), op->id, op->target, op->reference};
    g_ptr_array_add(program->fields, field);
    program->has_weak_fields |= op->reference == HM_WEAK;
    holder->refs++;
    holder->owned_refs += op->reference == HM_OWNED;
    holder->weak_refs += op->reference == HM_WEAK;
    uint32_t index = op->reference == HM_OWNED  ? holder->owned_refs
                     : op->reference == HM_WEAK ? holder->refs
                                                : holder->refs - holder->weak_refs;
    g_ptr_array_insert(holder->fields, (int)index - 1, field);
    return true;
}

static bool seal(struct program *program, struct type *type)
{
    if (type->kind == TYPE_RECORD && type_bytes(type, 0) == 0)
        return refuse(program->refusal, "\"%s\" has neither fields nor data", type->name);
    for (uint32_t i = 0; i < type->refs; i++)
        ((struct field *)type->fields->pdata[i])->index = i;
    type->sealed = true;
    return true;
}

static bool declare_meeting(struct program *program, const struct hm_op *op)
{
    bool queue = op->code == HM_QUEUE;
    GPtrArray *meetings = queue ? program->queues : program->barriers;
    const char *sort = queue ? "queue" : "barrier";
    if (meetings->len == LIMIT_QUEUES)
        return refuse(program->refusal, "a trace may declare at most %d %ss", LIMIT_QUEUES, sort);
    if (queue && (program->queue_places += op->count) > LIMIT_QUEUE_PLACES)
        return refuse(program->refusal, "all queues together may have at most %d places",
                      LIMIT_QUEUE_PLACES);
    if (!claim_name(program, sort, op->name))
        return false;
    struct meeting *meeting = g_new(struct meeting, 1);
    *meeting = (struct meeting){g_strdup(op->name), op->count};
    g_ptr_array_add(meetings, meeting);
    return true;
}

static bool open_block(struct program *program, const struct hm_op *op)
{
    if (program->blocks->len == LIMIT_BLOCKS)
        return refuse(program->refusal, "a trace may declare at most %d blocks", LIMIT_BLOCKS);
    if (!claim_name(program, "block", op->name))
        return false;
    struct block *block = g_new(struct block, 1);
    *block = (struct block){.name = g_strdup(op->name),
                            .steps = step_array_new(),
                            .place = program->refusal->place,
                            .work = 1, /* even an empty block takes time to play */
                            .nesting = 1,
                            .idle = true};
    program->open_block = block;
    return true;
}

static bool end_block(struct program *program)
{
    struct block *block = g_steal_pointer(&program->open_block);
    block->first = (struct step *)block->steps->data;
    block->end = block->first ? block->first + block->steps->len : NULL;
    g_ptr_array_add(program->blocks, block);
    return true;
}

bool program_declare(struct program *program, const struct hm_op *op)
{
    switch (op->code) {
    case HM_RECORDED:
        program->recorded = true;
        return true;
    case HM_TYPE:
    case HM_ARRAY:
        return declare_type(program, op);
    case HM_FIELD:
        return declare_field(program, op);
    case HM_QUEUE:
    case HM_BARRIER:
        return declare_meeting(program, op);
    case HM_BLOCK:
        return open_block(program, op);
    default:
        return end_block(program);
    }
}

/* Replay touches data 64 bytes at a time, and a resize may copy it all. Raw bytes that are only
 * allocated cost it a page at a time. A recording has no blocks, so it is as long as it looks. */
static inline uint64_t work_of(const struct program *program, const struct hm_op *op)
{
    switch (op->code) {
    case HM_WRITE:
    case HM_READ:
    case HM_COPY:
        return 1 + op->count / 64;
    case HM_RESIZE:
    case HM_RESIZE_FIELD:
        return program->recorded ? 1 : 1 + op->count / 64;
    case HM_NEW: {
        const struct type *type = program_type(program, op->id);
        bool is_touched = type->kind != TYPE_RAW || op->flags & HM_ZEROED;
        return program->recorded ? 1 : 1 + (type_bytes(type, op->count) >> (is_touched ? 6 : 12));
    }
    default:
        return 1 + op->list_length;
    }
}

static bool keep_in_block(struct program *program, const struct hm_op *op,
                          const struct block *played)
{
    struct block *block = program->open_block;
    if (played && (block->nesting = MAX(block->nesting, played->nesting + 1)) > LIMIT_NESTING)
        return refuse(program->refusal, "blocks may nest at most %d deep", LIMIT_NESTING);
    block->path_fields += played                  ? op->count * played->path_fields
                          : op->code == HM_FOLLOW ? op->list_length
                                                  : 0;
    block->idle &= played && played->idle;
    return program_keep(program, block->steps, op);
}

bool program_add(struct program *program, const struct hm_op *op)
{
    if (op->code == HM_NEW && !program_type(program, op->id)->sealed &&
        !seal(program, program_type(program, op->id)))
        return false;

    struct block *block = program->open_block;
    const struct block *played = op->code == HM_PLAY ? program_block(program, op->id) : NULL;
    uint64_t own_work = work_of(program, op), played_work = 0;
    if (played &&
        (__builtin_mul_overflow(op->count, played->work, &played_work) || played_work > LIMIT_WORK))
        played_work = LIMIT_WORK;
    if ((*(block ? &block->work : &program->work) += own_work + played_work) > LIMIT_WORK)
        return refuse(program->refusal,
                      "played out, the trace would pass the limit of %" PRIu64
                      " operations, in which large data counts too",
                      LIMIT_WORK);
    *(block ? &block->own_work : &program->own_work) += own_work;
    *(block ? &block->ops : &program->ops) += 1 + (played ? op->count * played->ops : 0);
    return !block || keep_in_block(program, op, played);
}

void program_init(struct program *program, struct refusal *refusal)
{
    *program = (struct program){
        .refusal = refusal,
        .types = g_ptr_array_new_with_free_func(free_type),
        .fields = g_ptr_array_new_with_free_func(free_field),
        .blocks = g_ptr_array_new_with_free_func(free_block),
        .queues = g_ptr_array_new_with_free_func(free_meeting),
        .barriers = g_ptr_array_new_with_free_func(free_meeting),
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    room_init(&program->room, refusal);
    claim_name(program, "type", "bytes");
    add_type(program, "bytes", TYPE_RAW)->sealed = true;
    g_ptr_array_add(program->fields, g_new0(struct field, 1)); /* HM_ELEMENT */
}

void program_clear(struct program *program)
{
    g_clear_pointer(&program->open_block, free_block);
    g_ptr_array_unref(program->types);
    g_ptr_array_unref(program->fields);
    g_ptr_array_unref(program->blocks);
    g_ptr_array_unref(program->queues);
    g_ptr_array_unref(program->barriers);
    g_hash_table_unref(program->names);
}
