#include "page.h"

#include "cell_record.h"
#include "labels.h"
#include "text.h"

#include <inttypes.h>

enum { SHORT_STACK = 10, LISTED_CELLS = 6, LISTED_ALIKE = 4 };

static void add_line(value *lines, char *text)
{
    push(lines, new_text(text));
    free(text);
}

static void add_controls(value *lines, const value *cell)
{
    OWNED char *controls = NULL;
    EACH (control, field(cell, "controls")) {
        OWNED char *rate = cell_rate(control);
        bool same_driver = has_text(control, "driver", text_at(cell, "driver"));
        append(&controls, "; ", "%s %s", text_at(control, same_driver ? "allocator" : "driver"),
               rate);
    }
    if (controls)
        add_line(lines, format("controls: %s", controls));
}

static void add_blame(value *lines, const value *blame)
{
    char *line = format("blame: %s; %s", text_at(blame, "on"), text_at(blame, "because"));
    OWNED char *missing = joined(field(blame, "missing"), ", ");
    if (length_of(field(blame, "missing")))
        append(&line, ". ", "Missing controls: %s", missing);
    add_line(lines, line);
}

static void add_stacks(value *lines, const value *entry, bool in_full)
{
    EACH (stack, field(entry, "stacks"))
        EACH (frame, stack)
            if (in_full || frame_index < SHORT_STACK)
                add_line(lines, format("#%zu %s", frame_index, text_of(frame)));
}

static void write_failure(const struct page *page, const value *cell, const value *entry,
                          bool several_hosts)
{
    OWNED char *label = cell_label(cell);
    if (several_hosts)
        append(&label, " ", "[%s]", text_at(cell, "host"));
    if (flag_at(cell, "older"))
        append(&label, " ", "(older)");
    page->writer->item(page->out, label);

    HELD value *lines = new_list();
    int64_t confirming = integer_at(field(cell, "confirming"), "trials");
    OWNED char *counts = format("%" PRId64 "/%" PRId64 " screening",
                                integer_at(entry, "count") - integer_at(entry, "confirming"),
                                integer_at(cell, "trials") - confirming);
    if (confirming)
        append(&counts, ", ", "%" PRId64 "/%" PRId64 " confirming", integer_at(entry, "confirming"),
               confirming);
    if (field(entry, "iteration"))
        append(&counts, "; ", "once at iteration %" PRId64, integer_at(entry, "iteration"));
    add_line(lines, format("%s (%s)", text_at(entry, "signature"), counts));
    add_controls(lines, cell);
    add_blame(lines, field(cell, "blame"));
    if (field(entry, "resembles")) {
        add_line(lines, format("it looks like the known issue %s: %s", text_at(entry, "resembles"),
                               text_at(entry, "cause")));
        add_line(lines, format("workaround: %s", text_at(entry, "workaround")));
    }
    if (page->in_full || !field(entry, "known_issue"))
        add_stacks(lines, entry, page->in_full);
    add_line(lines, format("replay: %s", text_at(entry, "replay")));
    page->writer->details(page->out, lines);
}

struct failing {
    value *cells;
    bool several_hosts; /* among all cells */
};

/* The failures that `issue` explains; for "", those that nothing explains. */
static void write_failures(const struct page *page, const struct failing *failing,
                           const char *issue)
{
    const value *cells = failing->cells;
    bool any_current = false;
    EACH (cell, cells)
        any_current |=
            !flag_at(cell, "older") && find(field(cell, "outcomes"), "known_issue", issue);
    /* Of a known issue, a few cells for each case, signature and blame say what the rest would. */
    HELD value *shown = new_object();
    int left_out = 0;
    EACH (cell, cells) {
        EACH (entry, field(cell, "outcomes")) {
            if (!is_failure(outcome_at(entry, "outcome")) || !has_text(entry, "known_issue", issue))
                continue;
            OWNED char *sort =
                format("%s %s %s", text_at(cell, "case"), text_at(entry, "signature"),
                       text_at(field(cell, "blame"), "on"));
            bool older = any_current && flag_at(cell, "older");
            increase(shown, sort, !older);
            if (*issue && !page->in_full && (older || integer_at(shown, sort) > LISTED_ALIKE))
                left_out++;
            else
                write_failure(page, cell, entry, failing->several_hosts);
        }
    }
    OWNED char *more = format("%d more, alike or older; --all lists them.", left_out);
    if (left_out)
        page->writer->item(page->out, more);
}

static void write_known(const struct page *page, const value *issue, const struct failing *failing)
{
    OWNED char *title = format(KNOWN_ISSUE_HEADING, text_at(issue, "id"));
    OWNED char *workaround = format("Workaround: %s", text_at(issue, "workaround"));
    const value *works = field(issue, "workaround_shown_by");
    const value *fails = field(issue, "workaround_failed_in");
    if (works)
        append(&workaround, " ",
               flag_at(works, "may_be_luck") ? "Tried in %s: %s, too few trials to show it."
                                             : "Shown by %s: %s.",
               text_at(works, "label"), text_at(works, "rate"));
    if (fails)
        append(&workaround, " ", "It did not work in %s: %s.", text_at(fails, "label"),
               text_at(fails, "rate"));
    if (!works && !fails)
        append(&workaround, " ", "No cell here shows it.");
    page->writer->heading(page->out, 1, title);
    page->writer->paragraph(page->out, text_at(issue, "cause"));
    page->writer->paragraph(page->out, workaround);
    OWNED char *seen = format("First seen on driver %s, last on %s.", text_at(issue, "first_seen"),
                              text_at(issue, "last_seen"));
    if (field(issue, "first_seen"))
        page->writer->paragraph(page->out, seen);
    write_failures(page, failing, text_at(issue, "id"));
}

static void write_reported(const struct page *page, const value *issues)
{
    bool any = false;
    EACH (issue, issues) {
        if (!flag_at(issue, "reported"))
            continue;
        if (!any)
            page->writer->heading(page->out, 1, "Reported, and not measured");
        any = true;
        OWNED char *cases = joined(field(field(issue, "where"), "case"), ", ");
        OWNED char *text = format("%s (%s): %s Workaround: %s", text_at(issue, "id"), cases,
                                  text_at(issue, "cause"), text_at(issue, "workaround"));
        page->writer->item(page->out, text);
    }
}

static void write_gone(const struct page *page, const value *issue)
{
    const value *ids = field(issue, "no_longer_in");
    OWNED char *title = format("Known issue no longer occurs: %s", text_at(issue, "id"));
    page->writer->heading(page->out, 1, title);
    page->writer->item(page->out,
                       flag_at(issue, "intermittent")
                           ? "It is intermittent, and may have been missed. These passed:"
                           : "It is listed for these cells, and they passed:");
    HELD value *lines = new_list();
    EACH (id, ids)
        if (page->in_full || id_index < LISTED_CELLS)
            push(lines, shared(id));
    if (length_of(lines) < length_of(ids))
        add_line(lines, format("and %zu more", length_of(ids) - length_of(lines)));
    page->writer->details(page->out, lines);
}

/* Cells without an answer, in one item for each reason. The older stand apart, as their reason may
 * have gone. */
static void write_by_reason(const struct page *page, const value *cells, enum outcome outcome,
                            const char *title)
{
    HELD value *groups = new_object();
    const char *name = outcome_name(outcome);
    EACH (cell, cells) {
        const value *entry = find(field(cell, "outcomes"), "outcome", name);
        if (!entry && !has_text(cell, "verdict", name))
            continue;
        OWNED char *why = format("%s: %s", flag_at(cell, "older") ? " (older)" : "",
                                 entry ? text_at(entry, "message") : text_at(cell, "reason"));
        value *group = object_at(groups, why);
        increase(group, "cells", 1);
        push_once(list_at(group, "cases"), text_at(cell, "case"));
        push_once(list_at(group, "allocators"), text_at(cell, "allocator"));
        set_text(group, "replay", text_at(cell, "replay"));
    }
    if (first_field(groups))
        page->writer->heading(page->out, 1, title);
    EACH_FIELD (entry, groups) {
        const value *group = VALUE(entry);
        const value *cases = field(group, "cases");
        OWNED char *which =
            length_of(cases) > 2 ? format("%zu cases", length_of(cases)) : joined(cases, ", ");
        OWNED char *allocators = joined(field(group, "allocators"), ", ");
        if (length_of(field(group, "allocators")) <= 2)
            append(&which, " ", "under %s", allocators);
        OWNED char *text = counted(integer_at(group, "cells"), "cell");
        append(&text, " ", "of %s%s", which, KEY(entry));
        page->writer->item(page->out, text);
        if (outcome == OUTCOME_INVALID) {
            HELD value *lines = new_list();
            add_line(lines, format("replay: %s", text_at(group, "replay")));
            page->writer->details(page->out, lines);
        }
    }
}

void page_findings(const struct page *page, const value *report)
{
    const value *cells = field(report, "cells");
    HELD value *failed = new_list();
    struct failing failing = {failed, false};
    const char *first_host = text_at(item_at(cells, 0), "host");
    EACH (cell, cells) {
        if (integer_at(cell, "failures"))
            push(failed, shared(cell));
        failing.several_hosts |= !has_text(cell, "host", first_host);
    }
    EACH (issue, field(report, "known_issues"))
        if (length_of(field(issue, "seen_in")))
            write_known(page, issue, &failing);
    EACH (issue, field(report, "known_issues"))
        if (length_of(field(issue, "no_longer_in")))
            write_gone(page, issue);
    if (page->every_row)
        write_reported(page, field(report, "known_issues"));
    write_by_reason(page, cells, OUTCOME_SKIP, "Skipped");
    write_by_reason(page, cells, OUTCOME_UNSUPPORTED, "Unsupported by NVIDIA");
    write_by_reason(page, cells, OUTCOME_INVALID, "Invalid: these did not test what they claim");
    if (integer_at(field(report, "counts"), "new_failures")) {
        page->writer->heading(page->out, 1, "New failures");
        write_failures(page, &failing, "");
    }
}
