#include "skim.h"

#include <string.h>

static const char *after_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')
        at++;
    return at;
}

/* From an opening quote to the closing one, or to the end of the text. */
static const char *string_end(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        if (*at == '\\' && at[1])
            at++;
    return at;
}

/* The comma or brace that ends the member at `at`, or the end of the text. */
static const char *member_end(const char *at)
{
    for (size_t depth = 0; *at; at++) {
        if (*at == '"') {
            at = string_end(at);
            if (!*at)
                break;
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if (*at == '}' || *at == ']' || *at == ',') {
            if (!depth)
                break;
            depth -= *at != ',';
        }
    }
    return at;
}

static bool is_named(const char *member, const char *const *names)
{
    size_t length = (size_t)(string_end(member) - member) - 1;
    for (; *names; names++)
        if (**names == member[1] && strncmp(*names, member + 1, length) == 0 && !(*names)[length])
            return true;
    return false;
}

bool skim_object(const char *text, const char *const *names, char *named, char *others)
{
    const char *at = after_blanks(text);
    if (*at != '{')
        return false;
    char *named_end = stpcpy(named, "{");
    do {
        const char *member = after_blanks(at + 1);
        at = member_end(member);
        if (*member != '"' || !*at)
            return false;
        char **pile = is_named(member, names) ? &named_end : &others;
        *pile = mempcpy(*pile, member, (size_t)(at - member));
        *(*pile)++ = ',';
    } while (*at == ',');
    *others = '\0';
    stpcpy(named_end - (named_end[-1] == ','), "}");
    return *at == '}' && !*after_blanks(at + 1);
}
