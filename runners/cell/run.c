#include "run.h"

#include "known.h"
#include "protocol.h"
#include "text.h"

#include <errno.h>
#include <string.h>

static value *parse_line(const char *start)
{
    OWNED char *line = allocated(strndup(start, strcspn(start, "\n")));
    value *parsed = parse_object(line);
    if (!parsed)
        die(EXIT_NO_ANSWER, "plan.jsonl is damaged; build again, or unpack the bundle again");
    return parsed;
}

void run_open(struct run *run)
{
    OWNED char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        die(EXIT_NO_ANSWER, "/proc/self/exe: %s; /proc must be mounted", strerror(errno));
    OWNED char *programs = folder_of(program);
    *run = (struct run){.stage = folder_of(programs), .overrides = new_object()};
    /* LD_LIBRARY_PATH splits at the first two and expands the third, and has no way to quote. */
    if (strpbrk(run->stage, ":;$"))
        die(EXIT_BAD_INPUT,
            "the loader cannot search %s, because its path holds ':', ';' or '$'; move it",
            run->stage);

    OWNED char *path = run_path(run, "plan.jsonl");
    run->plan_text = read_file(path);
    if (!run->plan_text)
        die(EXIT_NO_ANSWER, "cannot read %s: %s", path, strerror(errno));
    run->plan = parse_line(run->plan_text);
}

void run_join(struct run *run, const char *record_path)
{
    FILE *file = fopen(record_path, "re");
    if (!file)
        die(EXIT_NO_ANSWER, "cannot read %s: %s", record_path, strerror(errno));
    char *line = NULL;
    size_t capacity = 0;
    run->header = getline(&line, &capacity, file) > 0 ? parse_object(line) : NULL;
    free(line);
    fclose(file);
    if (!run->header)
        die(EXIT_NO_ANSWER, "%s:1: not the header of a record file", record_path);
    run->record_path = format("%s", record_path);
    run->results = folder_of(record_path);
}

void run_release(struct run *run)
{
    free(run->stage);
    free(run->plan_text);
    free(run->results);
    free(run->record_path);
    json_object_put(run->plan);
    json_object_put(run->overrides);
    json_object_put(run->header);
}

char *run_scratch(const struct run *run, const char *name)
{
    return format("%s/.%s/%s", run->results, text_at(run->header, "run"), name);
}

char *run_path(const struct run *run, const char *relative)
{
    return *relative == '/' ? format("%s", relative) : format("%s/%s", run->stage, relative);
}

char *run_real_path(const struct run *run, const char *relative)
{
    if (!*relative)
        return NULL;
    OWNED char *path = run_path(run, relative);
    return resolved_path(path);
}

value *driver_of_cell(const struct run *run, const value *cell)
{
    return field(field(run->header, "drivers"), text_at(cell, "driver"));
}

value *run_known_issues(const struct run *run)
{
    OWNED char *path = run_path(run, "known-issues.json");
    return known_read(path);
}

static value *parse_cell(const struct run *run, const char *line)
{
    value *cell = parse_line(line);
    EACH_FIELD (override, run->overrides)
        if (json_object_object_get_ex(cell, KEY(override), NULL))
            set(cell, KEY(override), shared(VALUE(override)));
    return cell;
}

value *run_cell(const struct run *run, const char *id)
{
    /* CTest starts one supervisor for each cell, and none of them should parse the whole plan. */
    OWNED char *start = format("\n{\"id\":\"%s\"", id);
    const char *found = strstr(run->plan_text, start);
    return found ? parse_cell(run, found + 1) : NULL;
}

value *run_selected_cells(const struct run *run)
{
    value *cells = new_list();
    for (const char *end = strchr(run->plan_text, '\n'); end && end[1];
         end = strchr(end + 1, '\n')) {
        HELD value *cell = parse_cell(run, end + 1);
        if (flag_at(cell, "selected"))
            push(cells, shared(cell));
    }
    return cells;
}
