#include "load.h"

#include "ledger.h"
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

static void load_file(const char *path, value *copies, value *problems)
{
    value *header = run_record_scan(path, NULL, problems);
    if (!header)
        return;
    value *run = new_object();
    set(run, "header", header);
    /* Not set_text: a path need not be printable, and this one is opened again. */
    set(run, "path", allocated(json_object_new_string(path)));
    value *known = list_at(copies, text_at(header, "run"));
    if (find(known, "path", path))
        json_object_put(run);
    else
        push(known, run);
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void load_folder(const char *folder, int depth, value *copies, value *problems)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        die(EXIT_BAD_INPUT, "cannot read %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        OWNED char *path = format("%s/%s", folder, entries[i]->d_name);
        const char *name = base_name(path);
        if (*name != '.' && is_folder(path) && depth < DEPTH_LIMIT)
            load_folder(path, depth + 1, copies, problems);
        /* An unpacked bundle's plan may lie beside the record that it wrote. */
        else if (fnmatch("*.jsonl", name, FNM_PERIOD) == 0 && !same(name, "plan.jsonl"))
            load_file(path, copies, problems);
        free(entries[i]);
    }
    free((void *)entries);
}

static int newest_first(const void *left, const void *right)
{
    return strcmp(text_at(field(*(value *const *)right, "header"), "run"),
                  text_at(field(*(value *const *)left, "header"), "run"));
}

/* Returns what is wrong with the copies. */
static value *weigh_copies(const value *by_id)
{
    HELD value *rivals = new_list();
    EACH_FIELD (entry, by_id)
        EACH (copy, length_of(VALUE(entry)) > 1 ? VALUE(entry) : NULL)
            push(rivals, shared(copy));
    value *problems = new_list();
    json_object_put(ledger_of(rivals, problems));
    return problems;
}

/* Those of the copy that is kept will be found when it is read. */
static void report_for(const value *copy, const value *found, value *problems)
{
    OWNED char *start = format("%s:", text_at(copy, "path"));
    EACH (problem, found)
        if (starts_with(text_of(problem), start))
            push(problems, shared(problem));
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
    HELD value *found = weigh_copies(by_id);
    value *runs = new_list();
    EACH_FIELD (entry, by_id) {
        value *fullest = NULL;
        EACH (copy, VALUE(entry))
            fullest = !fullest || is_fuller(copy, fullest) ? copy : fullest;
        EACH (copy, VALUE(entry))
            if (copy != fullest)
                report_for(copy, found, problems);
        push(runs, shared(fullest));
    }
    json_object_array_sort(runs, newest_first);
    return runs;
}
