/*
 * rep.c - the malloc lab's traces: two or four lines of one number, then "a ID SIZE", "r ID SIZE"
 * and "f ID". An id plus 1 serves as the address, so "f -1" is free(NULL), as the lab means it.
 */
#include "trace/import/import.h"

#include <inttypes.h>

struct rep {
    uint64_t header[4];
    unsigned header_lines;
    uint64_t requests, last_bytes;
};

static bool take_header_line(struct scan line, uint64_t *number)
{
    return scan_decimal(&line, number) && scan_ended(&line);
}

static bool recognises(struct scan line)
{
    uint64_t number = 0;
    return take_header_line(line, &number);
}

static bool take_address(struct scan *line, uint64_t *address)
{
    if (scan_decimal(line, address))
        return ++*address != 0;
    *address = 0;
    return scan_text(line, "-1");
}

static bool read_request(struct import *import, char letter, struct scan line)
{
    struct rep *rep = import->state;
    uint64_t address = 0;
    if ((letter != 'a' && letter != 'r' && letter != 'f') || !take_address(&line, &address))
        return false;
    /* The lab's driver reads with fscanf, which leaves the previous size in place. */
    bool lacks_size = letter != 'f' && !scan_decimal(&line, &rep->last_bytes);
    if (!scan_ended(&line) || (lacks_size && import->input->line_is_open))
        return false;
    import->calls.oddities[ODD_NO_SIZE] += lacks_size;
    rep->requests++;
    if (letter == 'a')
        import_call(import, CALL_MALLOC, address, 0, rep->last_bytes);
    else if (letter == 'r')
        import_call(import, CALL_REALLOC, rep->last_bytes ? address : 0, address, rep->last_bytes);
    else
        import_call(import, CALL_FREE, address, 0, 0);
    return true;
}

__attribute__((flatten)) static bool read_line(struct import *import, struct scan line)
{
    struct rep *rep = import->state;
    if (hm_unlikely(!rep->requests) && rep->header_lines < G_N_ELEMENTS(rep->header) &&
        take_header_line(line, &rep->header[rep->header_lines]))
        return ++rep->header_lines;
    char letter = (char)(*line.at++ | 0x20);
    return read_request(import, letter, line);
}

static void finish(struct import *import)
{
    const struct rep *rep = import->state;
    uint64_t promised = rep->header[rep->header_lines == 2 ? 1 : 2];
    if (promised != rep->requests)
        g_ptr_array_add(import->notes,
                        g_strdup_printf("the header promises %" PRIu64 " requests; all %" PRIu64
                                        " in the file were read",
                                        promised, rep->requests));
}

const struct importer rep_importer = {
    .name = "rep",
    .title = "a malloc lab trace",
    .state_bytes = sizeof(struct rep),
    .recognises = recognises,
    .read_line = read_line,
    .finish = finish,
};
