#include "load.h"

#include "protocol.h"
#include "run_record.h"
#include "text.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEPTH_LIMIT = 8 };

/* Of two copies of a run, the one that says more: all its trials, and then its logs too. */
static bool is_fuller(const value *run, const value *other)
{
    if (integer_at(run, "weight") != integer_at(other, "weight"))
        return integer_at(run, "weight") > integer_at(other, "weight");
    const value *header = field(run, "header");
    const value *others = field(other, "header");
    if (!field(header, "finished") != !field(others, "finished"))
        return field(header, "finished");
    return flag_at(others, "published") && !flag_at(header, "published");
}

static void load_file(const char *path, value *runs, value *problems)
{
    struct run_record record = run_record_read(path);
    EACH (problem, record.problems)
        push(problems, shared(problem));
    if (record.header) {
        HELD value *run = new_object();
        set(run, "header", shared(record.header));
        set(run, "cells", cells_in_order(record.cells));
        set_text(run, "path", path);
        set_flag(run, "damaged", length_of(record.problems) > 0);
        EACH_FIELD (cell, record.cells) {
            increase(run, "weight", 1);
            increase(run, "weight", integer_at(VALUE(cell), "trials"));
        }
        const char *id = text_at(record.header, "run");
        if (!field(runs, id) || is_fuller(run, field(runs, id)))
            set(runs, id, shared(run));
    }
    run_record_release(&record);
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void load_folder(const char *folder, int depth, value *runs, value *problems)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        die(EXIT_BAD_INPUT, "cannot read %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        OWNED char *path = format("%s/%s", folder, entries[i]->d_name);
        const char *name = base_name(path);
        if (*name != '.' && is_folder(path) && depth < DEPTH_LIMIT)
            load_folder(path, depth + 1, runs, problems);
        /* An unpacked bundle's plan may lie beside the record that it wrote. */
        else if (fnmatch("*.jsonl", name, FNM_PERIOD) == 0 && !same(name, "plan.jsonl"))
            load_file(path, runs, problems);
        free(entries[i]);
    }
    free((void *)entries);
}

static int newest_first(const void *left, const void *right)
{
    return strcmp(text_at(field(*(value *const *)right, "header"), "run"),
                  text_at(field(*(value *const *)left, "header"), "run"));
}

value *load_runs(const value *paths, value *problems)
{
    HELD value *by_id = new_object();
    EACH (path, paths) {
        OWNED char *absent = format("%s does not exist", text_of(path));
        if (access(text_of(path), F_OK) && errno == ENOENT)
            push(problems, new_text(absent));
        else if (is_folder(text_of(path)))
            load_folder(text_of(path), 0, by_id, problems);
        else
            load_file(text_of(path), by_id, problems);
    }
    value *runs = new_list();
    EACH_FIELD (run, by_id)
        push(runs, shared(VALUE(run)));
    json_object_array_sort(runs, newest_first);
    return runs;
}
