#include "workload.h"

#include "environment.h"
#include "gpus.h"
#include "protocol.h"
#include "text.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

/* The process of ./allocmatrix, whose environment CTest has added to since. */
#define OWNER_VARIABLE "ALLOCMATRIX_OWNER"
#define SEARCH "LD_LIBRARY_PATH"

static bool matches(const char *name, const char *const *globs)
{
    while (*globs && fnmatch(*globs, name, 0) != 0)
        globs++;
    return *globs;
}

/* Not through new_text: the program gets every byte. */
static void add_variable(value *environment, const char *assignment)
{
    const char *equals = strchr(assignment, '=');
    OWNED char *name = equals ? format("%.*s", (int)(equals - assignment), assignment) : NULL;
    if (name)
        set(environment, name, allocated(json_object_new_string(equals + 1)));
}

static value *callers_environment(void)
{
    static const char *const ours[] = {"ALLOCMATRIX_RUN=*", "CTEST_RESOURCE_GROUP_*", NULL};
    value *environment = new_object();
    const char *owner = getenv(OWNER_VARIABLE);
    OWNED char *path = owner ? format("/proc/%s/environ", owner) : NULL;
    FILE *file = path ? fopen(path, "re") : NULL;
    for (char **assignment = environ; !file && *assignment; assignment++)
        if (!matches(*assignment, ours))
            add_variable(environment, *assignment);
    char *assignment = NULL;
    size_t capacity = 0;
    while (file && getdelim(&assignment, &capacity, '\0', file) > 0)
        add_variable(environment, assignment);
    free(assignment);
    if (file)
        fclose(file);
    return environment;
}

/* Left in place, these would make a cell test another allocator than its name says. */
static bool is_the_cells(const char *name)
{
    static const char *const globs[] = {
        "LD_PRELOAD", "LD_AUDIT",     "MALLOC_*",       "JE_MALLOC_CONF",  "TCMALLOC_*",
        "MIMALLOC_*", "TBB_MALLOC_*", "GLIBC_TUNABLES", "[AL]SAN_OPTIONS", "SCUDO_OPTIONS",
        NULL};
    return matches(name, globs);
}

value *workload_variables(const struct run *run, const value *cell)
{
    HELD value *settings = environment_with(field(cell, "settings"));
    value *variables = new_object();
    EACH_FIELD (setting, field(cell, "settings"))
        set(variables, KEY(setting), shared(field(settings, KEY(setting))));

    /* Whole paths outlive a script that sets its own search path, but cannot hold a space. */
    HELD value *files = preloads_of_cell(cell);
    push(files, new_text("lib/" FOLLOWER_FILE));
    OWNED char *preload = NULL;
    EACH (file, files) {
        OWNED char *path = run_path(run, text_of(file));
        append(&preload, ":", "%s", strchr(path, ' ') ? base_name(path) : path);
    }
    set_text(variables, "LD_PRELOAD", preload);

    HELD value *folders = new_list();
    push(folders, new_text("lib"));
    EACH (folder, field(cell, "library_path"))
        push(folders, shared(folder));
    /* The installed driver's folder may be /usr/lib, and must not come before the user's own. */
    if (!has_text(cell, "driver", "installed") && driver_of_cell(run, cell))
        push(folders, shared(field(driver_of_cell(run, cell), "folder")));
    OWNED char *search = NULL;
    EACH (folder, folders) {
        OWNED char *path = run_path(run, text_of(folder));
        append(&search, ":", "%s", path);
    }
    set_text(variables, SEARCH, search);

    /* Whether it is set is part of the fingerprint. Its value is the user's. */
    if (getenv(VISIBLE_DEVICES) && !field(variables, VISIBLE_DEVICES))
        set_text(variables, VISIBLE_DEVICES, "(the caller's)");
    return variables;
}

value *workload_replaced(const struct run *run, const value *cell)
{
    HELD value *callers = callers_environment();
    HELD value *decided = workload_variables(run, cell);
    value *names = new_list();
    EACH_FIELD (variable, callers) {
        const char *name = KEY(variable);
        bool is_decided = is_the_cells(name) || field(field(cell, "settings"), name);
        if (is_decided && !has_text(decided, name, text_of(VALUE(variable))))
            push(names, new_text(name));
    }
    return names;
}

static value *environment_of_program(const struct run *run, const value *cell, const value *callers)
{
    value *environment = new_object();
    EACH_FIELD (variable, callers)
        if (!is_the_cells(KEY(variable)))
            set(environment, KEY(variable), shared(VALUE(variable)));
    HELD value *decided = workload_variables(run, cell);
    EACH_FIELD (variable, decided)
        if (!same(KEY(variable), VISIBLE_DEVICES) ||
            field(field(cell, "settings"), VISIBLE_DEVICES))
            set(environment, KEY(variable), shared(VALUE(variable)));
    OWNED char *settings = NULL;
    EACH (name, field(cell, "allocator_settings"))
        append(&settings, "\n", "%s=%s", text_of(name), text_at(decided, text_of(name)));
    if (settings)
        set_text(environment, SETTINGS_VARIABLE, settings);
    if (*text_at(callers, SEARCH)) {
        OWNED char *search = format("%s:%s", text_at(decided, SEARCH), text_at(callers, SEARCH));
        set(environment, SEARCH, allocated(json_object_new_string(search)));
    }
    return environment;
}

/* The plan has each word in hexadecimal, since JSON cannot hold every byte. */
static value *decoded(const value *words)
{
    value *list = new_list();
    EACH (word, words) {
        const char *digits = text_of(word);
        OWNED char *bytes = allocated(calloc(strlen(digits) / 2 + 1, 1));
        for (size_t i = 0; i < strlen(digits) / 2; i++)
            bytes[i] = (char)strtol((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
        push(list, allocated(json_object_new_string(bytes)));
    }
    return list;
}

/* A bundle may run where the planned folder does not exist, and a container starts in its own. */
static char *folder_of_program(const struct run *run, const value *cell)
{
    const value *workload = field(cell, "workload");
    if (field(workload, "staged"))
        return run_path(run, text_at(workload, "staged"));
    HELD value *folder = decoded(field(workload, "folder"));
    const char *path = text_of(item_at(folder, 0));
    return format("%s", has_text(cell, "platform", "host") && access(path, X_OK) == 0 ? path : "");
}

void workload_observe(const struct run *run, const value *cell, struct launch launch,
                      struct observation *seen)
{
    const value *workload = field(cell, "workload");
    HELD value *callers = callers_environment();
    HELD value *environment = environment_of_program(run, cell, callers);
    HELD value *arguments = decoded(field(workload, "command"));
    HELD value *client = decoded(field(workload, "client"));
    OWNED char *folder = folder_of_program(run, cell);
    struct server_plan server = {text_at(workload, "ready"), length_of(client) ? client : NULL,
                                 callers, folder};
    launch.arguments = arguments;
    launch.environment = environment;
    launch.is_workload = true;
    launch.folder = folder;
    launch.ignored = field(workload, "ignore");
    launch.server = *server.ready ? &server : NULL;
    launch.hashes_output = flag_at(workload, "same_output");
    process_observe(&launch, seen);
}

char *workload_refusal(const struct run *run, const value *cell)
{
    if (has_text(cell, "driver", "installed") || !length_of(field(run->header, "gpus")))
        return NULL;
    HELD value *settings = new_object();
    set(settings, SEARCH, shared(field(driver_of_cell(run, cell), "folder")));
    struct observation seen;
    gpus_probe(run, settings, 0, &seen);
    int64_t error = integer_at(seen.metrics, "error");
    observation_release(&seen);
    return error ? format("cuda %d", (int)error) : NULL;
}
