#include "writer.h"

#include "text.h"

#include <string.h>

value *linked_text(const char *text, const value *source)
{
    value *entry = new_object();
    set(entry, "text", new_text(text));
    set(entry, "evidence", shared(field(source, "evidence")));
    return entry;
}

const char *entry_text(value *entry)
{
    return field(entry, "text") ? text_at(entry, "text") : text_of(entry);
}

char *single_line(const char *text)
{
    char *line = printable(text, strlen(text));
    for (char *at = line; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    return line;
}
