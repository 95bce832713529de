/* The judge: reads records, and says what they come to. */
#include "bug_report.h"
#include "cell_record.h"
#include "check.h"
#include "digest.h"
#include "html.h"
#include "ledger.h"
#include "load.h"
#include "merge.h"
#include "metrics.h"
#include "page.h"
#include "parts.h"
#include "publish.h"
#include "request.h"
#include "run_record.h"
#include "selection.h"
#include "standings.h"
#include "summary.h"
#include "text.h"
#include "workarounds.h"

#include <string.h>

struct records {
    value *runs;
    value *headers;
    value *cells;
    value *missing; /* the hosts and shards that never reported */
    value *problems;
};

static bool asks_for(const struct request *request, const char *verb)
{
    return same(request->verb, verb);
}

static void read_cells(const struct request *request, struct records *records)
{
    EACH (run, records->runs) {
        value *header = field(run, "header");
        set_text(header, "path", text_at(run, "path"));
        if (request->replay_with) {
            set(header, "command", new_list());
            push(field(header, "command"), new_text(request->replay_with));
        }
        push(records->headers, shared(header));
    }
    time_t horizon = horizon_of(&request->question);
    HELD value *ledger = horizon ? ledger_since(records->runs, horizon, records->problems)
                                 : ledger_of(records->runs, records->problems);
    EACH_FIELD (entry, same(request->format, "json") ? NULL : ledger)
        drop_unshown_metrics(VALUE(entry));
    records->cells = merged_cells(ledger, request->issues);
    records->missing =
        asks_for(request, "run") ? new_list() : parts_missing(records->headers, request->labels);
}

static value *build_report(const struct request *request, const struct records *records)
{
    EACH (name, records->missing) {
        OWNED char *problem = format("%s: missing, it never reported", text_of(name));
        push(records->problems, new_text(problem));
    }
    value *cells = selection_apply(request->selection, records->cells);
    value *report = new_object();
    set_integer(report, "schema", RECORD_SCHEMA);
    set(report, "runs", shared(records->headers));
    set(report, "counts", summary_counts(cells));
    set(report, "problems", shared(records->problems));
    set(report, "missing", shared(records->missing));
    set(report, "standings", standings_of(cells));
    set(report, "changes",
        neighbour_changes(&(struct findings){.cells = cells, .issues = request->issues}));
    set(report, "known_issues", summary_issues(request->issues, cells, records->cells));
    set(report, "cells", cells);
    return report;
}

static struct page page_for(const struct request *request, const char *form, FILE *out)
{
    bool is_markdown = same(form, "markdown");
    if (!is_markdown && !same(form, "terminal"))
        die_of_usage();
    return (struct page){.writer = is_markdown ? &markdown_writer : &terminal_writer,
                         .out = out,
                         .every_row = is_markdown || request->in_full,
                         .in_full = request->in_full,
                         .overview = is_markdown || asks_for(request, "report")};
}

static void write_report(const struct request *request, const char *form, FILE *out, value *report)
{
    if (same(form, "json")) {
        write_indented(out, report, "cells");
    } else if (same(form, "digest")) {
        digest_write(out, report);
    } else if (same(form, "html")) {
        html_write(out, report, request->issues);
    } else {
        struct page page = page_for(request, form, out);
        page_write(&page, report);
    }
}

/* `run` judges one run by itself, `merge` all the parts of a sweep, and `report` nothing. */
static int report_on(const struct request *request, const struct records *records)
{
    HELD value *report = build_report(request, records);
    if (request->wants_workarounds) {
        HELD value *runs = load_runs(request->alternatives, records->problems);
        HELD value *ledger = ledger_of(runs, records->problems);
        HELD value *tried = merged_cells(ledger, request->issues);
        set(report, "workarounds", workarounds_among(records->cells, tried));
    }
    enum exit_code code;
    if (asks_for(request, "report")) {
        if (!length_of(field(report, "cells")))
            push(records->problems, new_text("no record holds such a cell; make one with `run`"));
        code = length_of(records->problems) ? EXIT_NO_ANSWER : EXIT_NOTHING_NEW;
    } else {
        summary_doubt_runs(records->runs, asks_for(request, "merge"), records->problems);
        code = summary_judge(field(report, "cells"), records->problems);
        set_integer(report, "exit_code", code);
    }
    write_report(request, request->format, stdout, report);
    return (int)code;
}

static int write_tables(const struct request *request, const struct records *records)
{
    static const char *const tables[][2] = {
        {"markdown", "README.md"}, {"html", "index.html"}, {"digest", "results.json"}};
    HELD value *report = build_report(request, records);
    if (length_of(records->problems))
        die(EXIT_NO_ANSWER, "the tables were not renewed: %s",
            text_of(item_at(records->problems, 0)));
    for (size_t i = 0; i < COUNT(tables); i++) {
        OWNED char *text = NULL;
        size_t length = 0;
        FILE *out = allocated(open_memstream(&text, &length));
        write_report(request, tables[i][0], out, report);
        fclose(out);
        OWNED char *path = format("%s/%s", request->publish_to, tables[i][1]);
        write_file(path, text);
    }
    return EXIT_NOTHING_NEW;
}

static int answer_question(const struct request *request, const struct records *records)
{
    if (!request->question.asked[FROM] || !request->question.asked[TO])
        die_of_usage();
    struct launcher launcher = {request->launcher, request->run_options, records->headers,
                                field(request->names, "ordinary_cases")};
    struct findings findings = {records->cells, request->issues, records->problems,
                                records->headers};
    HELD value *verdict = check(&request->question, &findings, &launcher);
    /* Its cells are missing where it matters. On the first side they only narrow the question. */
    EACH (name, records->missing) {
        OWNED char *note = format("%s never reported", text_of(name));
        push(field(verdict, "notes"), new_text(note));
    }
    if (same(request->format, "json")) {
        puts(indented(verdict));
    } else {
        struct page page = page_for(request, request->format, stdout);
        page_check(&page, verdict);
    }
    return (int)integer_at(verdict, "exit_code");
}

/* For --budget. A new failure is no evidence to rest on. */
static int count_evidence(const value *cells)
{
    HELD value *trials = new_object();
    EACH (cell, cells) {
        OWNED char *key = cell_key(cell);
        if (!flag_at(cell, "new_failure") && !cell_has_invalid(cell))
            set_integer(trials, key, integer_at(cell, "trials"));
    }
    puts(one_line(trials));
    return EXIT_NOTHING_NEW;
}

static int publish(const struct request *request, const struct records *records)
{
    if (asks_for(request, "publish-changes")) {
        publish_changes(records->runs, request->publish_to);
        return EXIT_NOTHING_NEW;
    }
    if (length_of(records->problems))
        die(EXIT_BAD_INPUT, "nothing was published: %s", text_of(item_at(records->problems, 0)));
    if (!length_of(records->runs))
        die(EXIT_NO_ANSWER, "there is no record to publish");
    publish_runs(records->runs, request->publish_to);
    return EXIT_NOTHING_NEW;
}

static int judge(const struct request *request, struct records *records)
{
    if (starts_with(request->verb, "publish") && request->publish_to)
        return publish(request, records);
    if (asks_for(request, "bug-page"))
        return bug_report_page();
    read_cells(request, records);
    if (asks_for(request, "bug-facts"))
        return bug_report_facts(request->selection,
                                &(struct findings){records->cells, request->issues,
                                                   records->problems, records->headers});
    if (asks_for(request, "evidence"))
        return count_evidence(records->cells);
    if (asks_for(request, "check"))
        return answer_question(request, records);
    if (asks_for(request, "tables") && request->publish_to)
        return write_tables(request, records);
    if (!asks_for(request, "run") && !asks_for(request, "merge") && !asks_for(request, "report"))
        die_of_usage();
    return report_on(request, records);
}

int main(int count, char **arguments)
{
    /* The keys are short, and looking them up is a quarter of the work. */
    json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE);
    struct request request;
    request_read(&request, count, arguments);
    struct records records = {.headers = new_list(), .problems = new_list()};
    records.runs = load_runs(request.paths, records.problems);
    int code = judge(&request, &records);
    if (fflush(stdout) || ferror(stdout))
        die(EXIT_NO_ANSWER, "cannot write the report");
    /* To free a year's cells one by one would take a tenth of the time. */
    exit(code);
}
