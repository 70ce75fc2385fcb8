/*
 * testing.h - cmocka, and the means to use the built product as a user would.
 */
#ifndef SUPPORT_TESTING_H
#define SUPPORT_TESTING_H

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* What a finished command left. The strings last until the test program ends. */
struct finished {
    int status; /* the exit status, or 128 plus the signal */
    const char *out, *err;
};

/* Runs a command in the scratch folder. */
struct finished run_command(const char *const *argv);
#define RUN(...) run_command((const char *const[]){__VA_ARGS__, NULL})
#define HEAPMARK(...) RUN((BUILD_DIR "/heapmark"), __VA_ARGS__)

/* A path in this program's scratch folder, which is removed when the program ends. */
const char *scratch_path(const char *name);

/* Writes a file there and returns its path. */
const char *scratch_file(const char *name, const char *text);
const char *scratch_bytes(const char *name, const void *bytes, size_t count);

/* Runs a script of Node.js's test runner on a page; skips the test if there is no browser. */
void assert_passes_in_browser(const char *script, const char *page);

const char *file_text(const char *path);

#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

#endif
