#include "marks.h"

#include "hash.h"
#include "protocol.h"
#include "text.h"
#include "tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void marks_prepare(const struct run *run)
{
    static const char *const folders[] = {"started", "done", "running"};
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

static char *running_path(const struct run *run, int process)
{
    OWNED char *name = format("running/%d", process);
    return run_scratch(run, name);
}

void mark_running(const struct run *run, const char *id)
{
    OWNED char *path = running_path(run, getpid());
    if (id)
        add_to(path, id, is_at_risk(run));
    else
        unlink(path);
}

value *take_running(const struct run *run)
{
    OWNED char *folder = run_scratch(run, "running");
    HELD value *processes = numbered_entries(folder);
    value *ids = new_list();
    EACH (process, processes) {
        OWNED char *path = running_path(run, json_object_get_int(process));
        OWNED char *id = read_file(path);
        if (id && *id)
            push_once(ids, id);
        unlink(path);
    }
    return ids;
}
