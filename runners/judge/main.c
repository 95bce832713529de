/* The judge: reads records, and says what they come to. */
#include "known.h"
#include "ledger.h"
#include "load.h"
#include "merge.h"
#include "page.h"
#include "parts.h"
#include "publish.h"
#include "run_record.h"
#include "selection.h"
#include "summary.h"
#include "text.h"

#include <getopt.h>
#include <string.h>

static const char usage[] =
    "usage: allocmatrix-judge run|merge|report [--known=FILE] [--format=terminal|markdown|json]\n"
    "         [--all] [--select=AXIS=GLOB]... [--expect=LABEL]... [--replay-with=COMMAND] RECORDS\n"
    "       allocmatrix-judge publish|publish-changes --to=FOLDER RECORDS";

struct request {
    const char *verb;
    const char *format;
    const char *replay_with;
    const char *publish_to;
    bool in_full;
    value *issues;
    value *selection;
    value *labels;
    value *paths;
};

static void add_selector(value *selection, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        die(EXIT_BAD_INPUT, "%s", usage);
    OWNED char *axis = format("%.*s", (int)(equals - text), text);
    push(list_at(selection, axis), new_text(equals + 1));
}

static void read_request(struct request *request, int count, char **arguments)
{
    static const struct option options[] = {
        {"known", required_argument, NULL, 'k'},       {"format", required_argument, NULL, 'f'},
        {"select", required_argument, NULL, 's'},      {"to", required_argument, NULL, 't'},
        {"replay-with", required_argument, NULL, 'r'}, {"all", no_argument, NULL, 'a'},
        {"expect", required_argument, NULL, 'e'},      {0},
    };
    for (int found; (found = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (found == 'k' && !request->issues)
            request->issues = known_read(optarg);
        else if (found == 'f')
            request->format = optarg;
        else if (found == 's')
            add_selector(request->selection, optarg);
        else if (found == 't')
            request->publish_to = optarg;
        else if (found == 'r')
            request->replay_with = optarg;
        else if (found == 'e')
            push(request->labels, new_text(optarg));
        else if (found == 'a')
            request->in_full = true;
        else
            die(EXIT_BAD_INPUT, "%s", usage);
    }
    request->verb = optind < count ? arguments[optind] : "";
    for (int i = optind + 1; i < count; i++)
        push(request->paths, json_object_new_string(arguments[i]));
}

static value *build_report(const struct request *request, const value *runs, const value *merged,
                           value *problems)
{
    value *report = new_object();
    set_integer(report, "schema", RECORD_SCHEMA);
    value *headers = list_at(report, "runs");
    EACH (run, runs) {
        value *header = field(run, "header");
        set_text(header, "path", text_at(run, "path"));
        push(headers, shared(header));
    }
    value *cells = selection_apply(request->selection, merged);
    set(report, "counts", summary_counts(cells));
    set(report, "problems", shared(problems));
    set(report, "known_issues", summary_issues(request->issues, cells, merged));
    set(report, "cells", cells);
    return report;
}

static void print_report(const struct request *request, value *report)
{
    if (same(request->format, "json"))
        puts(indented(report));
    else if (same(request->format, "markdown"))
        page_write(&(struct page){&markdown_writer, stdout, true, request->in_full}, report);
    else if (same(request->format, "terminal"))
        page_write(&(struct page){&terminal_writer, stdout, request->in_full, request->in_full},
                   report);
    else
        die(EXIT_BAD_INPUT, "%s", usage);
    if (fflush(stdout) || ferror(stdout))
        die(EXIT_NO_ANSWER, "cannot write the report");
}

static int publish(const struct request *request, const value *runs, const value *problems)
{
    if (same(request->verb, "publish-changes")) {
        publish_changes(runs, request->publish_to);
        return EXIT_NOTHING_NEW;
    }
    if (length_of(problems))
        die(EXIT_BAD_INPUT, "nothing was published: %s", text_of(item_at(problems, 0)));
    if (!length_of(runs))
        die(EXIT_NO_ANSWER, "there is no record to publish");
    publish_runs(runs, request->publish_to);
    return EXIT_NOTHING_NEW;
}

/* `run` judges one run by itself, `merge` all the parts of a sweep, and `report` nothing. */
static int judge(const struct request *request)
{
    HELD value *problems = new_list();
    HELD value *runs = load_runs(request->paths, problems);
    if (starts_with(request->verb, "publish") && request->publish_to)
        return publish(request, runs, problems);
    bool is_run = same(request->verb, "run");
    bool judges = is_run || same(request->verb, "merge");
    if (!judges && !same(request->verb, "report"))
        die(EXIT_BAD_INPUT, "%s", usage);

    EACH (run, request->replay_with ? runs : NULL) {
        set(field(run, "header"), "command", new_list());
        push(field(field(run, "header"), "command"), new_text(request->replay_with));
    }
    HELD value *ledger = ledger_of(runs, problems);
    HELD value *merged = merged_cells(ledger, request->issues);
    value *missing = is_run ? new_list() : parts_missing(runs, request->labels);
    EACH (name, missing) {
        OWNED char *problem = format("%s: missing, it never reported", text_of(name));
        push(problems, new_text(problem));
    }
    if (judges)
        summary_doubt_runs(runs, !is_run, problems);

    HELD value *report = build_report(request, runs, merged, problems);
    set(report, "missing", missing);
    enum exit_code code;
    if (judges) {
        code = summary_judge(field(report, "cells"), problems);
        set_integer(report, "exit_code", code);
    } else {
        if (!length_of(field(report, "cells")))
            push(problems, new_text("no record holds such a cell; make one with `run`"));
        code = length_of(problems) ? EXIT_NO_ANSWER : EXIT_NOTHING_NEW;
    }
    print_report(request, report);
    return (int)code;
}

int main(int count, char **arguments)
{
    HELD value *selection = new_object();
    HELD value *labels = new_list();
    HELD value *paths = new_list();
    struct request request = {
        .format = "terminal", .selection = selection, .labels = labels, .paths = paths};
    read_request(&request, count, arguments);
    int code = judge(&request);
    json_object_put(request.issues);
    return code;
}
