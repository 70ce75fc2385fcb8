#include "trace/record/shelf.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static void free_process(gpointer item)
{
    struct recorded_process *process = item;
    g_free(process->program);
    g_free(process->path);
    g_ptr_array_unref(process->notes);
    g_free(process);
}

void shelf_start(struct shelf *shelf, const struct record_request *request, GError **error)
{
    *shelf = (struct shelf){.request = request,
                            .error = error,
                            .processes = g_ptr_array_new_with_free_func(free_process)};
}

/* If it cannot be made, keeping the first trace in it will say why. */
static const char *others_folder(struct shelf *shelf)
{
    if (shelf->folder)
        return shelf->folder;
    shelf->folder = g_strconcat(shelf->request->path, ".others", NULL);
    for (int number = 2; mkdir(shelf->folder, 0777) != 0 && errno == EEXIST; number++) {
        g_free(shelf->folder);
        shelf->folder = g_strdup_printf("%s.others-%d", shelf->request->path, number);
    }
    return shelf->folder;
}

static char *path_among_others(struct shelf *shelf, const struct program *program)
{
    static const char *const endings[] = {
        [TRACE_BINARY] = "hmt", [TRACE_TEXT] = "txt", [TRACE_REP] = "rep"};
    const char *ending = endings[writer_form_for(shelf->request->path)];
    g_autofree char *name = g_strcanon(g_strndup(program->name, 64),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-_", '_');
    char *path = g_strdup_printf("%s/%s-%d.%s", others_folder(shelf), name, program->pid, ending);
    for (int number = 2; access(path, F_OK) == 0; number++) {
        g_free(path);
        path = g_strdup_printf("%s/%s-%d-%d.%s", shelf->folder, name, program->pid, number, ending);
    }
    return path;
}

static void keep(struct shelf *shelf, struct program *program, bool is_busiest)
{
    bool is_taken = !shelf->request->may_replace && access(shelf->request->path, F_OK) == 0;
    char *path = is_busiest && !is_taken ? g_strdup(shelf->request->path)
                                         : path_among_others(shelf, program);
    struct recorded_process process = {
        program->pid,           g_strdup(program->name),  path,
        program_calls(program), program->inherited_count, g_ptr_array_ref(program->notes)};
    if (program->was_replaced)
        g_ptr_array_add(process.notes, g_strdup("the process went on to run another program"));
    g_ptr_array_insert(shelf->processes, is_busiest ? 0 : -1, g_memdup2(&process, sizeof process));
    program->output->may_replace = is_busiest && shelf->request->may_replace;
    output_keep(program->output, path, shelf->error);
}

/* What env or a wrapper script does before its exec must not outweigh a small program. */
static uint64_t weight(const struct program *program)
{
    uint64_t calls = program ? program_calls(program) : 0;
    bool is_launcher = calls && program->was_replaced && calls < LAUNCHER_CALLS;
    return is_launcher ? 1 : 2 * calls;
}

void shelf_add(struct shelf *shelf, struct program *program)
{
    struct program *lesser = program;
    if (weight(program) > weight(shelf->busiest)) {
        lesser = shelf->busiest;
        shelf->busiest = program;
    }
    if (lesser && program_calls(lesser) && !*shelf->error)
        keep(shelf, lesser, false);
    g_clear_pointer(&lesser, program_free);
}

static int compare_by_calls(gconstpointer a, gconstpointer b)
{
    const struct recorded_process *const *left = a, *const *right = b;
    return ((*left)->calls < (*right)->calls) - ((*left)->calls > (*right)->calls);
}

GPtrArray *shelf_end(struct shelf *shelf)
{
    g_ptr_array_sort(shelf->processes, compare_by_calls);
    if (shelf->busiest && !*shelf->error)
        keep(shelf, shelf->busiest, true);
    g_clear_pointer(&shelf->busiest, program_free);
    g_free(shelf->folder);
    return shelf->processes;
}
