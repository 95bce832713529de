#include "bug_choice.h"

#include "cell_record.h"
#include "protocol.h"
#include "relatives.h"
#include "selection.h"
#include "text.h"

#include <string.h>

enum { LISTED_CHOICES = 30 };

/* The newest failing record of each id, among the older records or among the rest. */
static value *failing_records(const value *newest_first, bool older)
{
    HELD value *settled = new_object();
    EACH (cell, newest_first)
        if (older && !flag_at(cell, "older") && cell_verified(cell))
            set_flag(settled, text_at(cell, "id"), true);
    value *failing = new_list();
    EACH (cell, newest_first) {
        if (!integer_at(cell, "failures") || flag_at(cell, "older") != older ||
            field(settled, text_at(cell, "id")))
            continue;
        set_flag(settled, text_at(cell, "id"), true);
        push(failing, shared(cell));
    }
    return failing;
}

static bool varies(const value *cells, const char *axis)
{
    EACH (cell, cells)
        if (!has_text(cell, axis, text_at(item_at(cells, 0), axis)))
            return true;
    return false;
}

/* They replace the caller's selectors, since a second one for an axis would widen it. */
static char *selectors_for(const value *cell, const value *failing, const value *selection)
{
    char *words = NULL;
    for (const char *const *axis = cell_axes; *axis; axis++) {
        OWNED char *name = shell_quoted(text_at(cell, *axis));
        if (field(selection, *axis) || varies(failing, *axis))
            append(&words, " ", "--%s %s", *axis, name);
    }
    EACH (glob, field(selection, "gpu")) {
        OWNED char *model = shell_quoted(text_of(glob));
        append(&words, " ", "--gpu %s", model);
    }
    return words ? words : format("%s", text_at(cell, "id"));
}

__attribute__((noreturn)) static void die_of_choices(const value *failing, const value *selection)
{
    char *list = format("%zu cells fail, and a report is about one. Choose it with these "
                        "selectors:",
                        length_of(failing));
    EACH (cell, failing) {
        if (cell_index == LISTED_CHOICES) {
            append(&list, "\n", "and %zu more", length_of(failing) - LISTED_CHOICES);
            break;
        }
        OWNED char *selectors = selectors_for(cell, failing, selection);
        append(&list, "\n", "  %s", selectors);
    }
    die(EXIT_BAD_INPUT, "%s", printable(list, strlen(list)));
}

value *bug_choice(const value *selection, const value *cells)
{
    HELD value *chosen = selection_apply(selection, cells);
    if (!length_of(chosen))
        die(EXIT_NO_ANSWER, "no record holds such a cell; make one with `run`");
    sort_newest_first(chosen);
    HELD value *current = failing_records(chosen, false);
    /* A cell is also older once its case has changed, though nothing has taken its place. */
    HELD value *older = failing_records(chosen, true);
    const value *failing = length_of(current) ? current : older;
    if (!length_of(failing))
        die(EXIT_NO_ANSWER, "no such cell fails in its newest record: there is nothing to report");
    if (length_of(failing) > 1)
        die_of_choices(failing, selection);
    return item_at(failing, 0);
}
