#include "page.h"

#include "parts.h"
#include "protocol.h"
#include "text.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_RUNS = 40 };

static char *counts_sentence(const value *counts)
{
    char *sentence = NULL;
    EACH_FIELD (entry, counts) {
        int64_t count = json_object_get_int64(VALUE(entry));
        OWNED char *name = format("%s", KEY(entry));
        char *gap = strchr(name, '_');
        if (gap)
            *gap = ' ';
        if (count == 1 && strstr(name, "failures"))
            name[strlen(name) - 1] = '\0';
        if (count || !sentence)
            append(&sentence, ", ", "%" PRId64 " %s", count, name);
    }
    return sentence;
}

/* Such a cell may pass when it runs again, and is still the first thing to look at. */
static void write_downfalls(const struct page *page, const value *run)
{
    EACH (interruption, field(run, "resumed")) {
        EACH (id, flag_at(interruption, "host_went_down") ? field(interruption, "running") : NULL) {
            OWNED char *line = format("The host went down while this cell ran: %s", text_of(id));
            page->writer->item(page->out, line);
        }
    }
}

static void write_answer(const struct page *page, const value *report)
{
    static const char *const answers[] = {
        [EXIT_NOTHING_NEW] = "Nothing new is wrong",
        [EXIT_NEW_FAILURE] = "NEW FAILURE",
        [EXIT_NO_ANSWER] = "NO ANSWER",
    };
    const struct writer *writer = page->writer;
    bool judged = field(report, "exit_code");
    OWNED char *counts = counts_sentence(field(report, "counts"));
    OWNED char *title =
        format("%s: %s", judged ? answers[integer_at(report, "exit_code")] : "Cells", counts);
    writer->heading(page->out, 1, title);
    EACH (problem, field(report, "problems"))
        writer->item(page->out, text_of(problem));

    EACH (run, field(report, "runs")) {
        if (judged && has_text(run, "gpu_state", "absent") && length_of(field(report, "runs")) == 1)
            writer->paragraph(page->out, "This host has no GPU: no kernel ran and no device memory "
                                         "was used.");
        if (!judged && !page->in_full && run_index >= LISTED_RUNS)
            break;
        OWNED char *line =
            judged ? format("Record: %s", text_at(run, "path"))
                   : format("Run %s, suite %s%s", text_at(run, "run"), text_at(run, "suite"),
                            field(run, "finished") ? "" : ", not finished");
        OWNED char *part = part_name(field(run, "part"));
        /* A label is only a promise about the driver. */
        if (*part && field(run, "kernel_module"))
            append(&part, ", ", "kernel module %s", text_at(run, "kernel_module"));
        if (*part)
            append(&line, " ", "(%s)", part);
        if (flag_at(run, "test_double"))
            append(&line, " ", "(measured on a test double)");
        writer->item(page->out, line);
        write_downfalls(page, run);
    }
    size_t runs = length_of(field(report, "runs"));
    OWNED char *more = format("%zu earlier runs; --all lists them.", runs - LISTED_RUNS);
    if (!judged && !page->in_full && runs > LISTED_RUNS)
        writer->item(page->out, more);
}

void page_write(const struct page *page, const value *report)
{
    if (page->writer == &markdown_writer)
        fputs("# Host allocators and CUDA\n", page->out);
    if (page->overview)
        page_overview(page, report);
    page_grids(page, field(report, "cells"));
    page_workloads(page, field(report, "cells"));
    page_findings(page, report);
    page_workarounds(page, field(report, "workarounds"));
    write_answer(page, report);
}
