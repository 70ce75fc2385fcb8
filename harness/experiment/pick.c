#include "experiment/pick.h"

#include "experiment/text.h"

#include <string.h>

struct pick *pick_new(const char *name, const char *path)
{
    struct pick *pick = g_new(struct pick, 1);
    *pick = (struct pick){.name = g_strdup(name),
                          .path = g_strdup(path),
                          .settings = g_new0(char *, 1),
                          .environment = g_new0(char *, 1),
                          .swept = g_new0(char *, 1)};
    return pick;
}

struct pick *pick_copy(const struct pick *pick)
{
    struct pick *copy = g_new(struct pick, 1);
    *copy = (struct pick){g_strdup(pick->name),         g_strdup(pick->path),
                          g_strdup(pick->given_label),  g_strdupv(pick->settings),
                          g_strdupv(pick->environment), g_strdupv(pick->swept),
                          g_strdup(pick->label),        g_strdup(pick->family)};
    return copy;
}

void pick_free(struct pick *pick)
{
    g_free(pick->name);
    g_free(pick->path);
    g_free(pick->given_label);
    g_strfreev(pick->settings);
    g_strfreev(pick->environment);
    g_strfreev(pick->swept);
    g_free(pick->label);
    g_free(pick->family);
    g_free(pick);
}

bool pick_is_variable(const char *name)
{
    return !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}

void pick_set(struct pick *pick, const char *name, const char *value, bool swept)
{
    GStrv *list = pick_is_variable(name) ? &pick->environment : &pick->settings;
    if (g_str_equal(name, "label"))
        pick->given_label = g_strdup(value);
    else
        *list = g_environ_setenv(*list, name, value, true);
    if (swept)
        pick->swept = g_environ_setenv(pick->swept, name, value, true);
}

/* Appends the assignments of `list` that are not in `except`. */
static void append_all(GString *text, char *const *list, char *const *except)
{
    for (; *list; list++)
        if (!except || !g_strv_contains((const char *const *)except, *list))
            g_string_append_printf(text, " %s", *list);
}

static char *unswept_settings(const struct pick *pick)
{
    GString *text = g_string_new(NULL);
    append_all(text, pick->settings, pick->swept);
    append_all(text, pick->environment, NULL);
    return g_string_free(text, false);
}

static bool same_name(const struct pick *a, const struct pick *b)
{
    return g_str_equal(a->name, b->name) && g_strcmp0(a->given_label, b->given_label) == 0;
}

/* Whether they differ in nothing but a sweep's values. */
static bool picks_akin(const struct pick *a, const struct pick *b)
{
    if (!same_name(a, b) || g_strcmp0(a->path, b->path) != 0)
        return false;
    g_autofree char *of_a = unswept_settings(a), *of_b = unswept_settings(b);
    return g_str_equal(of_a, of_b);
}

bool picks_equal(const struct pick *a, const struct pick *b)
{
    return picks_akin(a, b) &&
           g_strv_equal((const char *const *)a->swept, (const char *const *)b->swept);
}

/* The fewest last parts of `path` with which `other` does not end. */
static const char *telling_tail(const char *path, const char *other)
{
    const char *slash = strrchr(path, '/');
    while (slash > path && other && g_str_has_suffix(other, slash))
        slash = memrchr(path, '/', slash - path);
    return other ? slash + 1 : path;
}

static GString *stem_of(const struct pick *pick, const GPtrArray *picks)
{
    if (pick->given_label)
        return g_string_new(pick->given_label);
    const char *name = pick->name;
    bool needs_settings = false;
    for (unsigned i = 0; i < picks->len; i++) {
        const struct pick *other = picks->pdata[i];
        if (!same_name(pick, other))
            continue;
        if (g_strcmp0(pick->path, other->path) == 0)
            needs_settings = needs_settings || !picks_akin(pick, other);
        else if (pick->path && strlen(telling_tail(pick->path, other->path)) > strlen(name))
            name = telling_tail(pick->path, other->path);
    }
    g_autofree char *settings = needs_settings ? unswept_settings(pick) : g_strdup("");
    return g_string_append(g_string_new(name), settings);
}

static bool label_pick(struct pick *pick, const GPtrArray *picks, GHashTable *taken, GError **error)
{
    g_autoptr(GString) text = stem_of(pick, picks);
    size_t family_bytes = text->len;
    for (char **assignment = pick->swept; *assignment; assignment++) {
        family_bytes = text->len;
        g_string_append_printf(text, " %s", *assignment);
    }
    g_autofree char *wanted = g_utf8_make_valid(text->str, -1);
    pick->family = g_utf8_make_valid(text->str, (gssize)family_bytes);
    pick->label = g_strdup(wanted);
    if (pick->given_label && g_hash_table_contains(taken, wanted))
        return experiment_fail(error, EXPERIMENT_WRONG_CALL, "the label \"%s\" is used twice",
                               wanted);
    for (unsigned copy = 2; g_hash_table_contains(taken, pick->label); copy++) {
        g_free(pick->label);
        pick->label = g_strdup_printf("%s#%u", wanted, copy);
    }
    return g_hash_table_add(taken, pick->label);
}

GPtrArray *picks_realize(GPtrArray *picks, pick_realizer *realize, GDestroyNotify destroy,
                         GError **error)
{
    if (!picks)
        return NULL;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(destroy);
    for (unsigned i = 0; i < picks->len; i++) {
        struct pick *pick = picks->pdata[i];
        void *result = label_pick(pick, picks, taken, error) ? realize(pick, error) : NULL;
        if (!result)
            return NULL;
        g_ptr_array_add(results, result);
    }
    return g_steal_pointer(&results);
}

static GStrv name_and_value(const char *assignment)
{
    g_autofree char *valid = g_utf8_make_valid(assignment, -1);
    return g_strsplit(valid, "=", 2);
}

static void add_assignments(json_t *object, char *const *list)
{
    for (; *list; list++) {
        g_auto(GStrv) parts = name_and_value(*list);
        json_object_set_new(object, parts[0], json_string(parts[1]));
    }
}

void pick_describe(const struct pick *pick, json_t *record)
{
    json_t *settings = json_object();
    add_assignments(settings, pick->settings);
    add_assignments(settings, pick->environment);
    text_set(record, "name", pick->name);
    json_object_set_new(record, "settings", settings);
    if (!*pick->swept)
        return;
    g_auto(GStrv) last = name_and_value(pick->swept[g_strv_length(pick->swept) - 1]);
    json_object_set_new(
        record, "sweep",
        json_pack("{ss ss ss}", "of", pick->family, "setting", last[0], "value", last[1]));
}
