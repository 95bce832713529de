#include "marks.h"

#include "hash.h"
#include "protocol.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define RUNNING "running.log"

void marks_prepare(const struct run *run)
{
    static const char *const folders[] = {"started", "done"};
    for (size_t i = 0; i < COUNT(folders); i++) {
        OWNED char *folder = run_scratch(run, folders[i]);
        make_folders(folder);
    }
}

static char *path_of(const struct run *run, const char *folder, const char *id)
{
    OWNED char *hash = hash_of_text(id);
    OWNED char *name = format("%s/%s", folder, hash);
    return run_scratch(run, name);
}

/* Returns the file's new size. */
static int64_t add_to(const char *path, const char *text, bool durably)
{
    int mark = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (mark < 0 || dprintf(mark, "%s", text) < 0 || (durably && fsync(mark)))
        die(EXIT_NO_ANSWER, "cannot write %s: %s", path, strerror(errno));
    int64_t size = lseek(mark, 0, SEEK_CUR);
    close(mark);
    if (durably)
        sync_folder_of(path);
    return size;
}

/* It takes a driver to bring a host down. */
static bool is_at_risk(const struct run *run)
{
    return length_of(field(run->header, "gpus")) > 0;
}

int64_t mark_start(const struct run *run, const char *id)
{
    OWNED char *path = path_of(run, "started", id);
    return add_to(path, ".", is_at_risk(run)) - 1;
}

bool was_started(const struct run *run, const char *id)
{
    OWNED char *path = path_of(run, "started", id);
    return access(path, F_OK) == 0;
}

void mark_done(const struct run *run, const char *id)
{
    OWNED char *path = path_of(run, "done", id);
    add_to(path, "", false);
}

bool was_done(const struct run *run, const char *id)
{
    OWNED char *path = path_of(run, "done", id);
    return field(run->header, "resumed") && access(path, F_OK) == 0;
}

/* Lines of a process and its cell, or nothing once it is done. A file for each would cost more than
 * a short trial does. */
void mark_running(const struct run *run, const char *id)
{
    OWNED char *path = run_scratch(run, RUNNING);
    OWNED char *line = format("%d\t%s\n", getpid(), id ? id : "");
    add_to(path, line, id && is_at_risk(run));
}

value *take_running(const struct run *run)
{
    OWNED char *path = run_scratch(run, RUNNING);
    OWNED char *text = read_file(path);
    HELD value *by_process = new_object();
    for (char *rest = text; rest && strchr(rest, '\n');) {
        char *line = strsep(&rest, "\n");
        const char *process = next_field(&line);
        set_text(by_process, process, next_field(&line));
    }
    value *ids = new_list();
    EACH_FIELD (entry, by_process)
        if (VALUE(entry))
            push_once(ids, text_of(VALUE(entry)));
    unlink(path);
    return ids;
}
