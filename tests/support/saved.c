#include "support/saved.h"

#include "support/testing.h"

#include <zlib.h>
#include <zstd.h>

enum {
    GZIP_WINDOW = 16 + MAX_WBITS
};

static void replace(GString *text, char *taken, size_t count)
{
    g_string_append_len(g_string_truncate(text, 0), taken, (gssize)count);
    g_free(taken);
}

static void pack_with_zstd(GString *text)
{
    size_t room = ZSTD_compressBound(text->len);
    char *packed = g_malloc(room);
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    replace(text, packed, ZSTD_compress2(zstd, packed, room, text->str, text->len));
    ZSTD_freeCCtx(zstd);
}

static void pack_with_gzip(GString *text)
{
    z_stream gzip = {.next_in = (Bytef *)text->str, .avail_in = text->len};
    deflateInit2(&gzip, 1, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
    gzip.avail_out = deflateBound(&gzip, text->len);
    char *packed = g_malloc(gzip.avail_out);
    gzip.next_out = (Bytef *)packed;
    deflate(&gzip, Z_FINISH);
    replace(text, packed, gzip.total_out);
    deflateEnd(&gzip);
}

GBytes *saved_as(const char *text, unsigned ways)
{
    unsigned wide = ways & (SAVED_UTF16LE | SAVED_UTF16BE);
    GString *saved = g_string_new(wide || ways & SAVED_BOM ? "\xef\xbb\xbf" : "");
    g_string_replace(g_string_append(saved, text), "\n",
                     ways & SAVED_CR     ? "\r"
                     : ways & SAVED_CRLF ? "\r\n"
                                         : "\n",
                     0);
    if (wide) {
        size_t count = 0;
        char *units = g_convert(saved->str, -1, wide & SAVED_UTF16LE ? "UTF-16LE" : "UTF-16BE",
                                "UTF-8", NULL, &count, NULL);
        replace(saved, units, count);
    }
    if (ways & SAVED_ZSTD)
        pack_with_zstd(saved);
    if (ways & SAVED_GZIP)
        pack_with_gzip(saved);
    return g_string_free_to_bytes(saved);
}

const char *saved_file(const char *name, const char *text, unsigned ways)
{
    g_autoptr(GBytes) saved = saved_as(text, ways);
    return scratch_bytes(name, g_bytes_get_data(saved, NULL), g_bytes_get_size(saved));
}
