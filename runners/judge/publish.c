#include "publish.h"

#include "cell_record.h"
#include "protocol.h"
#include "run_record.h"
#include "text.h"

#include <string.h>

/* Lists of what is kept, so that a field added later stays private until it is named here. */
static const char *const header_fields[] = {"schema",  "run",       "started",        "finished",
                                            "release", "suite",     "confirm_trials", "seed",
                                            "gpus",    "gpu_state", "gpu_problem",    NULL};
static const char *const cell_fields[] = {"kind",
                                          "needs",
                                          "allocator_version",
                                          "toolkit_version",
                                          "libcuda_version",
                                          "gpu",
                                          "duration",
                                          "timeout",
                                          "hashes",
                                          "settings",
                                          "fingerprint",
                                          "verdict",
                                          "reason",
                                          "trials",
                                          "failures",
                                          "confirming",
                                          "metrics",
                                          "controls",
                                          NULL};
static const char *const outcome_fields[] = {"signature", "outcome", "code",       "phase",
                                             "message",   "count",   "confirming", "seed",
                                             "iteration", "stacks",  NULL};

/* With `whole_path`, a path runs to the end of the text, spaces and all. */
static value *scrubbed_text(const char *text, bool whole_path)
{
    const char *path = *text == '/' ? text : strstr(text, "=/");
    path = path && *path == '=' ? path + 1 : path;
    OWNED char *clean = whole_path && path
                            ? format("%.*s%s", (int)(path - text), text, base_name(path))
                            : without_paths(text);
    /* A GPU's UUID is its serial, and a setting may hold one. */
    for (const char *const *prefix = (const char *const[]){"GPU-", "MIG-", NULL}; *prefix; prefix++)
        for (char *at = clean; (at = strstr(at, *prefix)); at++) {
            size_t length = strspn(at + 4, "0123456789abcdef-");
            if (length >= 8)
                memset(at + 4, 'x', length);
        }
    return new_text(clean);
}

static value *scrubbed(value *original, bool whole_paths)
{
    if (json_object_is_type(original, json_type_string))
        return scrubbed_text(text_of(original), whole_paths);
    if (json_object_is_type(original, json_type_array)) {
        value *list = new_list();
        EACH (item, original)
            push(list, scrubbed(item, whole_paths));
        return list;
    }
    if (!json_object_is_type(original, json_type_object))
        return shared(original);
    value *object = new_object();
    EACH_FIELD (entry, original)
        if (VALUE(entry))
            set(object, KEY(entry),
                scrubbed(VALUE(entry), whole_paths || same(KEY(entry), "proof") ||
                                           same(KEY(entry), "command") ||
                                           same(KEY(entry), "settings")));
    return object;
}

static value *compact_header(const value *header)
{
    HELD value *kept = new_object();
    copy_fields(kept, header, header_fields);
    copy_fields(kept, header, host_facts);
    EACH (word, field(header, "command"))
        push(list_at(kept, "command"), word_index ? shared(word) : new_text("./allocmatrix"));
    set_flag(kept, "published", true);
    return scrubbed(kept, false);
}

static value *compact_cell(const value *cell)
{
    HELD value *kept = new_object();
    set_text(kept, "id", text_at(cell, "id"));
    copy_fields(kept, cell, cell_axes);
    copy_fields(kept, cell, cell_fields);
    set(kept, "proof", shared(field(cell, "proof")));
    EACH (entry, field(cell, "outcomes")) {
        value *outcome = new_object();
        copy_fields(outcome, entry, outcome_fields);
        push(list_at(kept, "outcomes"), outcome);
    }
    return scrubbed(kept, false);
}

static void require_publishable(const value *run)
{
    const value *header = field(run, "header");
    const char *id = text_at(header, "run");
    const char *fault = NULL;
    if (flag_at(header, "test_double"))
        fault = "it was measured on a test double";
    else if (flag_at(run, "damaged"))
        fault = "it is damaged";
    else if (!field(header, "finished"))
        fault = "its run did not finish";
    else if (id[strspn(id, "0123456789abcdefTZ-")])
        fault = "its run id is not one that allocmatrix gives";
    if (fault)
        die(EXIT_BAD_INPUT, "%s cannot be published: %s; name the records that you want published",
            text_at(run, "path"), fault);
}

void publish_runs(const value *runs, const char *folder)
{
    EACH (run, runs)
        require_publishable(run);
    OWNED char *records = format("%s/runs", folder);
    make_folders(records);
    EACH (run, runs) {
        struct run_record compact = {compact_header(field(run, "header")), new_object(), NULL};
        EACH (cell, field(run, "cells")) {
            HELD value *line = compact_cell(cell);
            cells_add(compact.cells, line);
        }
        OWNED char *path = format("%s/%s.jsonl", records, text_at(compact.header, "run"));
        run_record_write(path, &compact);
        run_record_release(&compact);
    }
}
