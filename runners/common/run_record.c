#include "run_record.h"

#include "cell_record.h"
#include "protocol.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static void complain(struct run_record *record, const char *path, long line, const char *cause)
{
    OWNED char *message = format("%s:%ld: %s", path, line, cause);
    push(record->problems, new_text(message));
}

static const char *header_fault(const value *header)
{
    if (!field(header, "schema") || !*text_at(header, "run"))
        return "not the header of a record file";
    if (integer_at(header, "schema") > RECORD_SCHEMA)
        return "the record has a newer schema than this release reads; upgrade allocmatrix";
    return integer_at(header, "schema") < 1 ? "the record's schema is no version" : NULL;
}

static const char *outcomes_fault(const value *holder)
{
    const value *outcomes = field(holder, "outcomes");
    for (size_t i = 0; i < length_of(outcomes); i++) {
        const value *entry = item_at(outcomes, i);
        if (outcome_at(entry, "outcome") == OUTCOME_COUNT || !*text_at(entry, "signature"))
            return "an outcome of the cell is unknown";
        if (integer_at(entry, "confirming") < 0 ||
            integer_at(entry, "count") < integer_at(entry, "confirming"))
            return "a count of the cell is impossible";
    }
    if (outcome_at(holder, "verdict") == OUTCOME_COUNT)
        return "the cell's verdict is unknown";
    return cell_verified(holder) && !length_of(outcomes) ? "the cell has a verdict and no trial"
                                                         : NULL;
}

static const char *cell_fault(const value *cell)
{
    if (!cell)
        return "the line is damaged or cut short";
    bool whole = *text_at(cell, "id") && *text_at(cell, "fingerprint");
    for (const char *const *axis = cell_axes; *axis; axis++)
        whole = whole && *text_at(cell, *axis);
    if (!whole)
        return "the line is no cell: it lacks an id, a fingerprint or an axis";
    EACH (control, field(cell, "controls"))
        if (outcomes_fault(control))
            return outcomes_fault(control);
    return outcomes_fault(cell);
}

/* Returns false when the rest of the file cannot be read. */
static bool read_line(struct run_record *record, const char *path, long number, const char *line)
{
    HELD value *parsed = parse_object(line);
    if (parsed && record->header && !field(parsed, "tool"))
        set_text(parsed, "tool", "native"); /* a record may be older than this axis */
    const char *fault = record->header ? cell_fault(parsed) : header_fault(parsed);
    if (fault) {
        complain(record, path, number, fault);
    } else if (record->header) {
        cell_sum_up(parsed);
        cells_add(record->cells, parsed);
    } else {
        record->header = shared(parsed);
    }
    return record->header != NULL;
}

struct run_record run_record_read(const char *path)
{
    struct run_record record = {.cells = new_object(), .problems = new_list()};
    FILE *file = fopen(path, "re");
    if (!file)
        die(EXIT_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));

    char *line = NULL;
    size_t capacity = 0;
    long number = 0;
    while (getline(&line, &capacity, file) >= 0) {
        number++;
        const char *text = line + (starts_with(line, "\xef\xbb\xbf") ? 3 : 0);
        bool blank = *text && !text[strspn(text, " \t\r\n")];
        if (!blank && !read_line(&record, path, number, text))
            break;
    }
    free(line);
    if (ferror(file))
        complain(&record, path, number + 1, strerror(errno));
    else if (!record.header && !length_of(record.problems))
        complain(&record, path, 1, "the file is empty");
    else if (integer_at(record.header, "cells") > json_object_object_length(record.cells) &&
             !length_of(record.problems))
        complain(&record, path, number + 1, "the file ends before its last cell");
    fclose(file);
    return record;
}

void run_record_release(struct run_record *record)
{
    json_object_put(record->header);
    json_object_put(record->cells);
    json_object_put(record->problems);
    *record = (struct run_record){0};
}

static int by_id(const void *left, const void *right)
{
    const value *a = *(value *const *)left;
    const value *b = *(value *const *)right;
    int order = strcmp(text_at(a, "id"), text_at(b, "id"));
    return order ? order : strcmp(text_at(a, "fingerprint"), text_at(b, "fingerprint"));
}

value *cells_in_order(const value *cells)
{
    value *list = new_list();
    EACH_FIELD (entry, cells)
        push(list, shared(VALUE(entry)));
    json_object_array_sort(list, by_id);
    return list;
}

void run_record_write(const char *path, const struct run_record *record)
{
    OWNED char *contents = NULL;
    size_t length = 0;
    FILE *lines = allocated(open_memstream(&contents, &length));
    HELD value *cells = cells_in_order(record->cells);
    set_integer(record->header, "cells", (int64_t)length_of(cells));
    fprintf(lines, "%s\n", one_line(record->header));
    EACH (cell, cells)
        fprintf(lines, "%s\n", one_line(cell));
    fclose(lines);
    write_file(path, contents);
}

void run_record_append(const char *path, value *cell)
{
    int file = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (file < 0)
        die(EXIT_NO_ANSWER, "cannot add to %s: %s", path, strerror(errno));
    /* O_APPEND alone is not atomic on network file systems. Where locks fail, it is all there is.
     */
    flock(file, LOCK_EX);

    /* A writer that was killed in mid-line must not take this line with it. */
    char last = '\n';
    bool cut = pread(file, &last, 1, lseek(file, 0, SEEK_END) - 1) == 1 && last != '\n';
    OWNED char *line = format("%s%s\n", cut ? "\n" : "", one_line(cell));
    for (const char *left = line; *left;) {
        ssize_t written = write(file, left, strlen(left));
        if (written < 0)
            die(EXIT_NO_ANSWER, "cannot add to %s: %s", path, strerror(errno));
        left += written;
    }
    close(file);
}

static void add_word(char **command, const char *word)
{
    OWNED char *quoted = shell_quoted(word);
    append(command, " ", "%s", quoted);
}

char *replay_command(const value *header, const value *cell, const value *entry)
{
    char *command = NULL;
    EACH (word, field(header, "command"))
        add_word(&command, text_of(word));
    for (const char *const *axis = cell_axes; *axis; axis++) {
        if (has_text(cell, *axis, "none"))
            continue;
        append(&command, " ", "--%s", *axis);
        add_word(&command, text_at(cell, *axis));
    }
    if (field(cell, "duration"))
        append(&command, " ", "--duration %g", number_at(cell, "duration"));
    if (field(cell, "timeout"))
        append(&command, " ", "--timeout %g", number_at(cell, "timeout"));
    if (field(entry, "seed"))
        append(&command, " ", "--seed %" PRId64, integer_at(entry, "seed"));
    /* One trial would seldom show an intermittent failure again. */
    if (integer_at(cell, "failures") && integer_at(cell, "failures") < integer_at(cell, "trials"))
        append(&command, " ", "--trials %" PRId64, integer_at(cell, "trials"));
    return command;
}
