/*
 * saved.h - the ways in which editors, shells and compressors save a text.
 */
#ifndef SUPPORT_SAVED_H
#define SUPPORT_SAVED_H

#include <glib.h>

enum saved_way {
    SAVED_CRLF = 1 << 0,
    SAVED_CR = 1 << 1, /* before SAVED_CRLF */
    SAVED_BOM = 1 << 2,
    SAVED_UTF16LE = 1 << 3, /* with a BOM, and before SAVED_UTF16BE */
    SAVED_UTF16BE = 1 << 4,
    SAVED_ZSTD = 1 << 5,
    SAVED_GZIP = 1 << 6,
    SAVED_WAYS = 1 << 7
};

/* A text in UTF-8 with LF, saved in each of these ways. */
GBytes *saved_as(const char *text, unsigned ways);

/* The same as a file in the scratch folder. */
const char *saved_file(const char *name, const char *text, unsigned ways);

#endif
