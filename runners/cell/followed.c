#include "followed.h"

#include "maps.h"
#include "protocol.h"
#include "text.h"
#include "tree.h"

#include <string.h>

enum { LISTED_PROCESSES = 24 };

void followed_init(struct followed *followed, value *loaded)
{
    *followed = (struct followed){new_object(), new_list(), new_list(), loaded};
}

void followed_release(struct followed *followed)
{
    json_object_put(followed->by_pid);
    json_object_put(followed->on_driver);
    json_object_put(followed->unfollowed);
}

static const char *next_field(char **rest)
{
    return *rest ? strsep(rest, "\t") : "";
}

static value *note_process(struct followed *followed, const char *pid, const char *malloc_file,
                           const char *program)
{
    value *process = field(followed->by_pid, pid);
    if (process && has_text(process, "program", program) &&
        has_text(process, "malloc", malloc_file))
        return process;
    process = new_object();
    set_text(process, "program", program);
    set_text(process, "malloc", malloc_file);
    set(followed->by_pid, pid, process);
    return process;
}

/* A fork never reports its start, and has the program and the malloc of its `relative`. */
static void note_library(struct followed *followed, const char *pid, const value *relative,
                         const char *path)
{
    value *process = field(followed->by_pid, pid);
    if (!process)
        process =
            note_process(followed, pid, text_at(relative, "malloc"), text_at(relative, "program"));
    push_once(followed->loaded, path);
    if (starts_with(base_name(path), "libcuda.so") && !field(process, "libcuda")) {
        set_text(process, "libcuda", path);
        push(followed->on_driver, shared(process));
    }
}

static void note_unfollowed(struct followed *followed, const char *cause, const char *program)
{
    if (find(followed->unfollowed, "program", program))
        return;
    value *process = new_object();
    set_text(process, "cause", cause);
    set_text(process, "program", program);
    push(followed->unfollowed, process);
}

bool followed_add_report(struct followed *followed, const char *kind, char *fields)
{
    if (!same(kind, "process") && !same(kind, "driver") && !same(kind, "unfollowed"))
        return false;
    const char *first = next_field(&fields);
    const char *second = next_field(&fields);
    if (same(kind, "unfollowed")) {
        note_unfollowed(followed, first, second);
    } else if (same(kind, "driver")) {
        note_library(followed, second, field(followed->by_pid, first), next_field(&fields));
    } else {
        OWNED char *malloc_file = resolved_path(second);
        note_process(followed, first, malloc_file, next_field(&fields));
    }
    return true;
}

static void collect(const char *path, void *paths)
{
    if (is_of_cuda(path) || same(base_name(path), FOLLOWER_FILE))
        push_once(paths, is_of_cuda(path) ? path : FOLLOWER_FILE);
}

void followed_add_survivors(struct followed *followed)
{
    HELD value *survivors = tree_descendants();
    EACH (survivor, survivors) {
        HELD value *paths = new_list();
        each_mapped_library(json_object_get_int(survivor), collect, paths);
        const char *pid = json_object_get_string(survivor);
        OWNED char *link = format("/proc/%s/exe", pid);
        OWNED char *program = resolved_path(link);
        const value *relative = NULL;
        EACH_FIELD (known, length_of(paths) ? followed->by_pid : NULL)
            relative = has_text(VALUE(known), "program", program) ? VALUE(known) : relative;
        EACH (path, paths) {
            if (!is_of_cuda(text_of(path)))
                continue;
            if (relative && contains(paths, FOLLOWER_FILE))
                note_library(followed, pid, relative, text_of(path));
            else
                note_unfollowed(followed, "environment", program);
        }
    }
}

static void count_process(value *kinds, const value *process)
{
    OWNED char *key = format("%s\t%s\t%s", text_at(process, "program"), text_at(process, "malloc"),
                             text_at(process, "libcuda"));
    if (!field(kinds, key) && json_object_object_length(kinds) >= LISTED_PROCESSES)
        return;
    copy_fields(object_at(kinds, key), process,
                (const char *const[]){"program", "malloc", "libcuda", NULL});
    increase(field(kinds, key), "count", 1);
}

value *followed_processes(const struct followed *followed)
{
    HELD value *kinds = new_object();
    EACH (process, followed->on_driver)
        count_process(kinds, process);
    EACH_FIELD (entry, followed->by_pid)
        if (!field(VALUE(entry), "libcuda"))
            count_process(kinds, VALUE(entry));
    value *processes = new_list();
    EACH_FIELD (kind, kinds)
        push(processes, shared(VALUE(kind)));
    return processes;
}
