/* What only a user's own program has: its processes, its variables, and the builds that cure it. */
#include "page.h"

#include "labels.h"
#include "text.h"

#include <inttypes.h>

static value *processes_on_driver(const value *cell)
{
    value *lines = new_list();
    EACH (process, field(field(cell, "proof"), "processes")) {
        OWNED char *line = format("%s", base_name(text_at(process, "program")));
        if (integer_at(process, "count") > 1)
            append(&line, " ", "(%" PRId64 " processes)", integer_at(process, "count"));
        append(&line, ": ", "%s, malloc from %s", base_name(text_at(process, "libcuda")),
               base_name(text_at(process, "malloc")));
        if (field(process, "libcuda"))
            push(lines, new_text(line));
    }
    return lines;
}

void page_workloads(const struct page *page, const value *cells)
{
    HELD value *replaced = new_list();
    bool any = false;
    EACH (cell, cells) {
        EACH (name, field(cell, "replaced_variables"))
            push_once(replaced, text_of(name));
        HELD value *lines = processes_on_driver(cell);
        if (!length_of(lines) || flag_at(cell, "older"))
            continue;
        if (!any)
            page->writer->heading(page->out, 1, "The processes that loaded the driver");
        any = true;
        OWNED char *label = cell_label(cell);
        page->writer->item(page->out, label);
        page->writer->details(page->out, lines);
    }
    OWNED char *names = joined(replaced, ", ");
    OWNED char *note =
        format("Replaced from your environment, since each cell decides them: %s", names);
    if (*names)
        page->writer->heading(page->out, 2, note);
}

static char *alternative_sentence(const value *entry)
{
    char *sentence = allocator_label(entry);
    EACH_FIELD (setting, field(entry, "settings"))
        append(&sentence, " ", "%s=%s", KEY(setting), text_of(VALUE(setting)));
    append(&sentence, ": ", "%s", text_at(entry, "rate"));
    if (flag_at(entry, "passes") && field(entry, "peak_rss_kib"))
        append(&sentence, ", ", "peak RSS %.1f MiB", number_at(entry, "peak_rss_kib") / 1024);
    if (flag_at(entry, "passes") && field(entry, "rss_change"))
        append(&sentence, " ", "(%+.0f%% beside glibc)", 100 * number_at(entry, "rss_change"));
    return sentence;
}

void page_workarounds(const struct page *page, const value *workarounds)
{
    if (length_of(workarounds))
        page->writer->heading(page->out, 1, "Other builds and settings");
    EACH (workaround, workarounds) {
        const value *nearest = field(workaround, "nearest");
        const value *tried = field(workaround, "tried");
        OWNED char *line = format("%s: ", text_at(workaround, "label"));
        OWNED char *cure = nearest ? alternative_sentence(nearest) : NULL;
        if (nearest)
            append(&line, "", "the nearest that passes differs in its %s. It is %s",
                   text_at(nearest, "differs"), cure);
        else
            append(&line, "", length_of(tried) ? "none passes" : "the matrix has no other");
        page->writer->item(page->out, line);
        HELD value *lines = new_list();
        EACH (entry, tried) {
            OWNED char *sentence = alternative_sentence(entry);
            if (entry != nearest)
                push(lines, new_text(sentence));
        }
        if (length_of(lines))
            page->writer->details(page->out, lines);
    }
}
