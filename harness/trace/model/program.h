/*
 * program.h - the declarations and blocks of a trace.
 *
 *   record  | owned | borrowed | weak | data |      each reference is 8 bytes
 *   array   | length | references |
 *   bytes   | data |
 */
#ifndef TRACE_MODEL_PROGRAM_H
#define TRACE_MODEL_PROGRAM_H

#include "trace/model/room.h"

enum type_kind {
    TYPE_RAW,
    TYPE_RECORD,
    TYPE_ARRAY,
};

struct field {
    char *name;
    uint32_t holder, target;
    enum hm_reference reference;
    uint32_t index; /* among the holder's references, once it is sealed */
};

struct type {
    char *name;
    uint32_t id;
    enum type_kind kind;
    bool sealed; /* it has been allocated, so it takes no more fields */
    uint32_t data_bytes;
    uint32_t refs, owned_refs, weak_refs; /* of a record */
    GPtrArray *fields;                    /* of a record, by index once it is sealed */
    struct field element;                 /* of an array */
};

/*
 * What an operation met when the model ran it. A compiled program knows these things statically,
 * so replay may rely on them: the model refuses an operation whose types or frame differ from one
 * play of its block to the next.
 */
struct sighting {
    const struct type *type, *other_type;
    uint64_t bytes;    /* of what is freed or resized */
    uint64_t occupied; /* `leave`: the slots that ever held an object, as bits */
    uint32_t frame_slots;
    bool played, bytes_vary;
    bool in_frame; /* what is freed was allocated to die with its frame */
};

struct step {
    struct hm_op op;
    uint64_t place;
    struct sighting seen;
};

struct block {
    char *name;
    GArray *steps;
    struct step *first, *end; /* of those, once it has ended */
    uint64_t place;
    uint64_t ops, work;   /* of one play, as for LIMIT_WORK */
    uint64_t own_work;    /* without that of the blocks that it plays */
    uint64_t path_fields; /* in all that one play follows */
    uint32_t nesting;
    bool idle; /* it only plays other blocks that do nothing */
    bool played;
};

/* A queue and its capacity, or a barrier and its number of threads. */
struct meeting {
    char *name;
    uint32_t count;
};

struct program {
    struct refusal *refusal;
    struct room room;
    bool recorded, has_weak_fields;
    GPtrArray *types, *fields, *blocks, *queues, *barriers;
    GHashTable *names;
    struct block *open_block;
    uint64_t ops, work, own_work; /* outside blocks, so far */
    uint64_t queue_places;
};

void program_init(struct program *program, struct refusal *refusal);
void program_clear(struct program *program);

/* These take operations that have passed syntax_check. */
bool program_declare(struct program *program, const struct hm_op *op);

/* Counts the operation's work, and adds it to the open block if there is one. */
bool program_add(struct program *program, const struct hm_op *op);

/* What the model holds for a step that it keeps, with a margin for its container. */
static inline uint64_t step_kept_bytes(const struct hm_op *op)
{
    return 2 * sizeof(struct step) + op->list_length * sizeof *op->list;
}

/* A step that owns a copy of the operation's list, and the function that frees that. */
struct step step_keep(const struct hm_op *op, uint64_t place);
void step_clear(void *step);

/* An array that owns its steps, and the function that adds to it within the model's room. */
GArray *step_array_new(void);
bool program_keep(struct program *program, GArray *steps, const struct hm_op *op);

static inline struct type *program_type(const struct program *program, uint32_t id)
{
    return program->types->pdata[id];
}

static inline const struct field *program_field(const struct program *program, uint32_t id)
{
    return program->fields->pdata[id];
}

static inline struct block *program_block(const struct program *program, uint32_t id)
{
    return program->blocks->pdata[id];
}

static inline uint64_t type_bytes(const struct type *type, uint64_t count)
{
    if (type->kind == TYPE_RECORD)
        return 8 * (uint64_t)type->refs + type->data_bytes;
    return type->kind == TYPE_ARRAY ? 8 + 8 * count : count;
}

/* What reference `index` of an object of this type is. */
static inline const struct field *type_field(const struct type *type, uint64_t index)
{
    return type->kind == TYPE_ARRAY ? &type->element : type->fields->pdata[index];
}

#endif
