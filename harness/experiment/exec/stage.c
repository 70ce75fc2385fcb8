#include "experiment/exec/stage.h"

#include "experiment/exec/contender.h"
#include "experiment/text.h"
#include "plugin/home.h"
#include "preload/witness/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHELL "/bin/sh"
#define DIGEST "digest"

enum {
    LAST_WORDS_BYTES = 300,
    DIGEST_PATIENCE_US = 10000000,
};

static void *complain(const char *verb, const char *path, GError **error)
{
    g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_FAILED, "cannot %s %s: %s", verb, path,
                g_strerror(errno));
    return NULL;
}

struct stage *stage_new(const char *directory, GError **error)
{
    struct scratch *scratch = scratch_new(NULL, error);
    if (!scratch)
        return NULL;
    struct stage *stage = g_new(struct stage, 1);
    *stage = (struct stage){scratch, directory, contender_neutral_environment(),
                            g_string_chunk_new(PATH_MAX)};
    return stage;
}

void stage_free(struct stage *stage)
{
    scratch_free(stage->scratch);
    g_strfreev(stage->environment);
    g_string_chunk_free(stage->paths);
    g_free(stage);
}

const char *stage_path(struct stage *stage, const char *name, const char *ending)
{
    g_autofree char *path = g_strconcat(stage->scratch->folder, "/", name, ending, NULL);
    return g_string_chunk_insert_const(stage->paths, path);
}

static bool make_file(const char *path, mode_t mode, const char *text, size_t bytes, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (g_file_set_contents_full(path, text, (gssize)bytes, G_FILE_SET_CONTENTS_NONE, 0600, &cause))
        return chmod(path, mode) == 0 || complain("make", path, error);
    return experiment_fail(error, EXPERIMENT_FAILED, "%s; TMPDIR names another temporary folder",
                           cause->message);
}

bool stage_check_room(struct stage *stage, GError **error)
{
    static const char block[4096];
    return make_file(stage_path(stage, "room", ""), 0600, block, sizeof block, error);
}

/* Others cannot list the folder, so only the job learns the name. */
const char *stage_probe(struct stage *stage, const char *library, size_t log_bytes, GError **error)
{
    g_autofree char *target = home_path(library), *secret = g_uuid_string_random();
    g_autofree char *name = g_strconcat(secret, "-", library, NULL);
    const uint64_t zero = 0;
    const char *link = stage_path(stage, name, "");
    if (access(target, R_OK) != 0)
        return complain("read", target, error);
    if (symlink(target, link) != 0)
        return complain("make", link, error);
    return make_file(stage_path(stage, name, WITNESS_LOG_ENDING), 0666, (const char *)&zero,
                     log_bytes, error)
               ? link
               : NULL;
}

static void append_word(GString *script, const char *before, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(script, "%s%s", before, quoted);
}

static bool write_script(struct stage *stage, const struct cue *cue, GError **error)
{
    const char *output = stage_path(stage, cue->name, ".out");
    const char *errors = stage_path(stage, cue->name, ".err");
    g_autoptr(GString) script = g_string_new(NULL);
    append_word(script, "exec 2>", errors);
    append_word(script, " >",
                cue->digested       ? stage_path(stage, DIGEST, ".pipe")
                : cue->keeps_output ? output
                                    : "/dev/null");
    append_word(script, " <", cue->input ? cue->input : "/dev/null");
    append_word(script, "\ncd ", stage->directory);
    g_string_append(script, " || exit 126");
    for (char *const *variable = cue->variables; variable && *variable; variable++)
        append_word(script, "\nexport ", *variable);
    g_string_append_printf(script, "\n%s\n", cue->line);
    return make_file(output, 0600, "", 0, error) && make_file(errors, 0600, "", 0, error) &&
           make_file(stage_path(stage, cue->name, ".json"), 0600, "", 0, error) &&
           make_file(stage_path(stage, cue->name, ".sh"), 0600, script->str, script->len, error);
}

/* One call a run, since hyperfine would do all of one command's repeats before the next's. */
struct family *stage_start(struct stage *stage, const struct cue *cue, GError **error)
{
    const char *script = stage_path(stage, cue->name, ".sh");
    if (!write_script(stage, cue, error))
        return NULL;
    if (!cue->timed)
        return family_start((const char *[]){SHELL, script, NULL}, stage->environment, error);
    g_autofree char *hyperfine = g_find_program_in_path("hyperfine");
    g_autofree char *line = g_strconcat(SHELL " ", script, NULL);
    const char *argv[] = {hyperfine,
                          "--shell=none",
                          "--runs=1",
                          "--style=none",
                          "--ignore-failure",
                          "--export-json",
                          stage_path(stage, cue->name, ".json"),
                          line,
                          NULL};
    if (hyperfine)
        return family_start(argv, stage->environment, error);
    g_set_error(error, EXPERIMENT_ERROR, EXPERIMENT_FAILED,
                "hyperfine, which times commands, is not installed; its package is hyperfine");
    return NULL;
}

struct family *stage_start_digest(struct stage *stage, GError **error)
{
    struct cue cue = {DIGEST, "command -p cksum", .input = stage_path(stage, DIGEST, ".pipe"),
                      .keeps_output = true};
    return mkfifo(cue.input, 0600) == 0 ? stage_start(stage, &cue, error)
                                        : complain("make", cue.input, error);
}

char *stage_digest(struct stage *stage, struct family *digest)
{
    char *text = NULL;
    family_wait(digest, DIGEST_PATIENCE_US);
    if (digest->head_ended && digest->end.wait_status == 0)
        g_file_get_contents(stage_path(stage, DIGEST, ".out"), &text, NULL, NULL);
    return text;
}

bool stage_timing(struct stage *stage, const char *name, struct timing *timing)
{
    json_auto_t *found = json_load_file(stage_path(stage, name, ".json"), 0, NULL);
    double wall, user, system;
    if (json_unpack(found, "{s[{s[F] sF sF s[i]}]}", "results", "times", &wall, "user", &user,
                    "system", &system, "exit_codes", &timing->exit_status) != 0)
        return false;
    timing->time_ns = llround(wall * 1e9);
    timing->user_ns = llround(user * 1e9);
    timing->system_ns = llround(system * 1e9);
    return true;
}

static char *tail_of(const char *path)
{
    char tail[LAST_WORDS_BYTES];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    off_t start = MAX(lseek(file, 0, SEEK_END) - (off_t)sizeof tail, 0);
    ssize_t bytes = pread(file, tail, sizeof tail, start);
    close(file);
    GString *line = g_string_new(start ? "..." : "");
    for (ssize_t i = 0; i < bytes; i++)
        if (!g_ascii_iscntrl(tail[i]) && tail[i] != ' ')
            g_string_append_c(line, tail[i]);
        else if (line->len && line->str[line->len - 1] != ' ')
            g_string_append_c(line, ' ');
    return g_strchomp(g_string_free(line, false));
}

char *stage_last_words(struct stage *stage, const char *name)
{
    g_autofree char *errors = tail_of(stage_path(stage, name, ".err"));
    return *errors ? g_steal_pointer(&errors) : tail_of(stage_path(stage, name, ".out"));
}
