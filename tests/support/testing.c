#include "support/testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char *scratch;
static pid_t scratch_owner;
static GPtrArray *kept;

static const char *keep(char *text)
{
    if (!kept)
        kept = g_ptr_array_new();
    g_ptr_array_add(kept, text);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    if (!scratch) {
        scratch = g_dir_make_tmp("heapmark-test-XXXXXX", NULL);
        assert_non_null(scratch);
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    return keep(g_build_filename(scratch, name, NULL));
}

const char *scratch_bytes(const char *name, const void *bytes, size_t count)
{
    const char *path = scratch_path(name);
    remove(path);
    assert_true(
        g_file_set_contents_full(path, bytes, (gssize)count, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
    return path;
}

const char *scratch_file(const char *name, const char *text)
{
    return scratch_bytes(name, text, strlen(text));
}

const char *file_text(const char *path)
{
    char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        fail_msg("cannot read %s", path);
    return keep(text);
}

struct finished run_command(const char *const *argv)
{
    char *out = NULL, *err = NULL;
    int status = 0;
    GError *error = NULL;
    if (!g_spawn_sync(scratch_path(""), (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out,
                      &err, &status, &error))
        fail_msg("%s", error->message);
    return (struct finished){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                             keep(out), keep(err)};
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" is not in:\n%s\n", part, text ? text : "(null)");
    _fail(file, line);
}

void assert_passes_in_browser(const char *script, const char *page)
{
    if (!g_file_test(SOURCE_DIR "/node_modules/playwright-core", G_FILE_TEST_EXISTS)) {
        print_message("the browser tests need Chromium, Node.js and \"npm ci\"\n");
        skip();
    }
    struct finished finished = RUN("node", script, scratch_path(page));
    if (finished.status == 0 && !*finished.err)
        return;
    g_printerr("%s%s", finished.out, finished.err); /* cmocka would cut it short */
    fail_msg("status %d", finished.status);
}
