/* A record file, from both of its readers to every page that the judge writes. */
#include "../input.h"

#include "bug_facts.h"
#include "bug_page.h"
#include "digest.h"
#include "html.h"
#include "html_assets.h"
#include "ledger.h"
#include "load.h"
#include "merge.h"
#include "page.h"
#include "parts.h"
#include "run_record.h"
#include "standings.h"
#include "summary.h"
#include "text.h"

#include <string.h>

const char html_before_data[] = "";
const char html_after_data[] = "";

static const char issues_text[] =
    "{\"issues\":[{\"id\":\"race\",\"where\":{\"libcuda_version\":{\"from\":\"580.1\"}},"
    "\"signature\":[{\"outcome\":[\"crash\"]}],\"in_programs\":[{\"stack\":[\"*free*\"]}],"
    "\"workaround_cell\":{\"allocator\":\"glibc\"},\"cause\":\"A "
    "race.\",\"workaround\":\"None.\"}]}";

/* The ledger parses few of the lines that repeat a cell, and must count as if it parsed all. */
static void compare_readers(const char *path, const value *ledger)
{
    struct run_record parsed = run_record_read(path);
    bool comparable = !length_of(parsed.problems);
    EACH_FIELD (entry, parsed.cells)
        comparable = comparable && !field(VALUE(entry), "not_tested");
    EACH_FIELD (entry, comparable ? parsed.cells : NULL) {
        const value *skimmed = field(ledger, KEY(entry));
        REQUIRE(integer_at(skimmed, "trials") == integer_at(VALUE(entry), "trials"));
        REQUIRE(integer_at(skimmed, "failures") == integer_at(VALUE(entry), "failures"));
    }
    run_record_release(&parsed);
}

static value *report_of(const value *runs, value *headers, value *cells, const value *issues,
                        value *problems)
{
    value *report = new_object();
    summary_doubt_runs(runs, true, problems);
    set_integer(report, "exit_code", summary_judge(cells, problems));
    set(report, "runs", shared(headers));
    set(report, "counts", summary_counts(cells));
    set(report, "problems", shared(problems));
    set(report, "missing", parts_missing(headers, NULL));
    set(report, "standings", standings_of(cells));
    set(report, "changes", neighbour_changes(&(struct findings){.cells = cells, .issues = issues}));
    set(report, "known_issues", summary_issues(issues, cells, cells));
    set(report, "cells", shared(cells));
    return report;
}

static void write_verdict(void *page, const value *verdict)
{
    page_check(page, verdict);
}

static void write_pages(value *report, const struct findings *findings)
{
    OWNED char *text = NULL;
    size_t length = 0;
    FILE *out = allocated(open_memstream(&text, &length));
    struct page page = {.writer = &terminal_writer, .out = out, .overview = true};
    page_write(&page, report);
    pairwise_checks(findings, write_verdict, &page);
    page = (struct page){.writer = &markdown_writer,
                         .out = out,
                         .every_row = true,
                         .in_full = true,
                         .overview = true};
    page_write(&page, report);
    EACH (cell, findings->cells) {
        if (!integer_at(cell, "failures"))
            continue;
        HELD value *facts = bug_facts(cell, findings);
        bug_page(out, facts);
    }
    fclose(out);
    REQUIRE(is_printable(text));
}

static void write_data(value *report, const value *issues)
{
    OWNED char *text = NULL;
    size_t length = 0;
    FILE *out = allocated(open_memstream(&text, &length));
    html_write(out, report, issues);
    fflush(out);
    REQUIRE(!strchr(text, '<'));
    digest_write(out, report);
    write_indented(out, report, "cells");
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* As in the judge. The other hash takes a random seed. */
    json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE);
    const char *path = input_file(data, size);
    HELD value *paths = new_list();
    push(paths, new_text(path));
    HELD value *problems = new_list();
    HELD value *runs = load_runs(paths, problems);
    HELD value *ledger = ledger_of(runs, problems);
    compare_readers(path, ledger);

    HELD value *known = parse_object(issues_text);
    const value *issues = field(known, "issues");
    HELD value *headers = new_list();
    EACH (run, runs)
        push(headers, shared(field(run, "header")));
    HELD value *cells = merged_cells(ledger, issues);
    HELD value *report = report_of(runs, headers, cells, issues, problems);
    write_pages(report, &(struct findings){cells, issues, problems, headers});
    write_data(report, issues);
    return 0;
}
