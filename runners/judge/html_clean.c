#include "html_clean.h"

#include "text.h"

#include <math.h>
#include <string.h>

static bool says_nothing(value *content)
{
    switch (json_object_get_type(content)) {
    case json_type_null:
        return true;
    case json_type_boolean:
        return !json_object_get_boolean(content);
    case json_type_array:
        return !length_of(content);
    case json_type_object:
        return !first_field(content);
    default:
        return false;
    }
}

static value *clean(value *original, bool whole_paths);

static void set_clean(value *object, const char *key, value *content, bool whole_paths)
{
    HELD value *kept = clean(content, whole_paths || same(key, "proof") || same(key, "settings"));
    if (!says_nothing(kept))
        set(object, key, shared(kept));
}

static value *clean(value *original, bool whole_paths)
{
    switch (json_object_get_type(original)) {
    case json_type_string: {
        OWNED char *text = (whole_paths ? without_whole_path : without_paths)(text_of(original));
        return new_text(text);
    }
    case json_type_double: {
        double number = json_object_get_double(original);
        return isfinite(number) ? new_number(number) : NULL;
    }
    case json_type_array: {
        value *list = new_list();
        EACH (item, original)
            push(list, clean(item, whole_paths));
        return list;
    }
    case json_type_object: {
        value *object = new_object();
        EACH_FIELD (entry, original)
            set_clean(object, KEY(entry), VALUE(entry), whole_paths);
        return object;
    }
    default:
        return shared(original);
    }
}

value *cleaned(value *original)
{
    return clean(original, false);
}

value *cleaned_fields(const value *object, const char *const *keys)
{
    value *kept = new_object();
    for (; *keys; keys++)
        set_clean(kept, *keys, field(object, *keys), false);
    return kept;
}

char *cleaned_command(const char *command)
{
    OWNED char *whole = format("%s", "");
    OWNED char *pieces = format("%s", command);
    char *rest = pieces;
    for (bool quoted = false; rest; quoted = !quoted) {
        OWNED char *piece = (quoted ? without_whole_path : without_paths)(strsep(&rest, "'"));
        append(&whole, "", "%s%s", piece, rest ? "'" : "");
    }
    const char *verb = strstr(whole, " run ");
    return verb ? format("./allocmatrix%s", verb) : format("%s", whole);
}

char *cleaned_problem(const char *problem)
{
    const char *slash = *problem == '/' ? memrchr(problem, '/', strcspn(problem, ":")) : NULL;
    return without_paths(slash ? slash + 1 : problem);
}
