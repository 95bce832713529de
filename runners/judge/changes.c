#include "changes.h"

#include "cell_record.h"
#include "text.h"

#include <time.h>

enum { MONTH_SECONDS = 30 * 24 * 3600 };

static time_t start_of(const value *run)
{
    struct tm date = {0};
    const char *text = text_at(field(run, "header"), "started");
    return strptime(text, "%Y-%m-%dT%H:%M:%SZ", &date) ? timegm(&date) : 0;
}

static char *key_of(const value *cell)
{
    return format("%s %s", text_at(cell, "id"), text_at(cell, "fingerprint"));
}

/* By id and fingerprint: the latest verdict and its date, and every signature so far. */
static value *histories(const value *published)
{
    value *all = new_object();
    EACH (run, published) {
        EACH (cell, field(run, "cells")) {
            OWNED char *key = key_of(cell);
            value *history = object_at(all, key);
            if (!field(history, "verdict")) {
                set_text(history, "verdict", text_at(cell, "verdict"));
                set_integer(history, "date", start_of(run));
            }
            EACH (entry, field(cell, "outcomes"))
                push_once(list_at(history, "signatures"), text_at(entry, "signature"));
        }
    }
    return all;
}

static const char *change_in(const value *cell, const value *history, time_t date)
{
    if (!history)
        return "is new, or has a new fingerprint";
    if (!has_text(cell, "verdict", text_at(history, "verdict")))
        return "has another verdict";
    EACH (entry, field(cell, "outcomes"))
        if (!contains(field(history, "signatures"), text_at(entry, "signature")))
            return "has a new outcome";
    return date - integer_at(history, "date") >= MONTH_SECONDS ? "was last published a month ago"
                                                               : NULL;
}

char *reason_to_publish(const value *run, const value *published)
{
    HELD value *all = histories(published);
    EACH (cell, field(run, "cells")) {
        /* A night on which a cell could not run says nothing about it. */
        if (has_text(cell, "verdict", "skip"))
            continue;
        OWNED char *key = key_of(cell);
        const char *change = change_in(cell, field(all, key), start_of(run));
        if (change)
            return format("%s %s", text_at(cell, "id"), change);
    }
    return NULL;
}
