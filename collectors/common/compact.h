/*
 * compact.h - marks the heap, then slides the live objects of region.h together, in their order.
 *
 *   before   | a |   | b |     | c |
 *   after    | a | b | c |
 *
 * The marking yields a bit for each live word. An object's new address is the number of live words
 * before it: a table gives that for every 64th word and counting bits gives the rest, as in Kermany
 * and Petrank's Compressor. Marking also sets a bit for each field that points into the region. So
 * the slide needs no object's layout: it corrects the words of one bitmap, and moves the other's.
 */
#ifndef COLLECTORS_COMPACT_H
#define COLLECTORS_COMPACT_H

#include "region.h"

/* Starts the pages, the work list and the region too. Returns NULL, or why not. */
const char *compact_start(struct hm_mutator *mutator);

void compact_collect(void);

/* The dead bytes that the last slide found in the same aligned 512 bytes as live ones. */
size_t compact_splinter_bytes(void);

/* A bit for each word of the arena, all clear. Another collection may use it, and clear it again.
 */
uint64_t *compact_idle_bitmap(void);

#endif
