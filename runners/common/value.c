#include "value.h"

#include "text.h"

#include <string.h>

value *new_object(void)
{
    return allocated(json_object_new_object());
}

value *new_list(void)
{
    return allocated(json_object_new_array_ext(2));
}

value *new_text(const char *text)
{
    OWNED char *clean = printable(text, strlen(text));
    return allocated(json_object_new_string(clean));
}

value *new_number(double number)
{
    OWNED char *digits = format("%.9g", number);
    return allocated(json_object_new_double_s(number, digits));
}

value *shared(value *original)
{
    return json_object_get(original);
}

value *copy_of(value *original)
{
    value *copy = NULL;
    if (original && json_object_deep_copy(original, &copy, NULL))
        allocated(NULL);
    return copy;
}

value *field(const value *object, const char *key)
{
    value *found = NULL;
    json_object_object_get_ex(object, key, &found);
    return found;
}

struct lh_entry *first_field(const value *object)
{
    struct lh_table *table = json_object_get_object(object);
    return table ? lh_table_head(table) : NULL;
}

size_t length_of(const value *list)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

value *item_at(const value *list, size_t index)
{
    return index < length_of(list) ? json_object_array_get_idx(list, index) : NULL;
}

const char *text_of(value *text)
{
    return json_object_is_type(text, json_type_string) ? json_object_get_string(text) : "";
}

const char *text_at(const value *object, const char *key)
{
    return text_of(field(object, key));
}

int64_t integer_at(const value *object, const char *key)
{
    return json_object_get_int64(field(object, key));
}

double number_at(const value *object, const char *key)
{
    return json_object_get_double(field(object, key));
}

bool flag_at(const value *object, const char *key)
{
    return json_object_get_boolean(field(object, key));
}

bool has_text(const value *object, const char *key, const char *text)
{
    return same(text_at(object, key), text);
}

bool contains(const value *list, const char *text)
{
    EACH (item, list)
        if (same(text_of(item), text))
            return true;
    return false;
}

value *find(const value *list, const char *key, const char *text)
{
    EACH (item, list)
        if (has_text(item, key, text))
            return item;
    return NULL;
}

value *list_at(value *object, const char *key)
{
    if (!json_object_is_type(field(object, key), json_type_array))
        set(object, key, new_list());
    return field(object, key);
}

value *object_at(value *object, const char *key)
{
    if (!json_object_is_type(field(object, key), json_type_object))
        set(object, key, new_object());
    return field(object, key);
}

void set(value *object, const char *key, value *content)
{
    if (json_object_object_add(object, key, content))
        allocated(NULL);
}

void set_text(value *object, const char *key, const char *text)
{
    if (!text || !*text || !has_text(object, key, text))
        set(object, key, text && *text ? new_text(text) : NULL);
}

void set_integer(value *object, const char *key, int64_t number)
{
    /* The one that is there may be shared (compact.h), and so take no room. */
    const value *before = field(object, key);
    if (!json_object_is_type(before, json_type_int) || json_object_get_int64(before) != number)
        set(object, key, allocated(json_object_new_int64(number)));
}

void set_flag(value *object, const char *key, bool flag)
{
    set(object, key, allocated(json_object_new_boolean(flag)));
}

void increase(value *object, const char *key, int64_t amount)
{
    int64_t sum;
    if (__builtin_add_overflow(integer_at(object, key), amount, &sum))
        sum = INT64_MAX;
    set_integer(object, key, sum);
}

void push(value *list, value *item)
{
    if (json_object_array_add(list, item))
        allocated(NULL);
}

void push_once(value *list, const char *text)
{
    if (!contains(list, text))
        push(list, new_text(text));
}

void push_text_if(value *list, bool applies, char *text)
{
    if (applies)
        push(list, new_text(text));
    free(text);
}

value *values_of(const value *object)
{
    value *list = new_list();
    EACH_FIELD (entry, object)
        push(list, shared(VALUE(entry)));
    return list;
}

void copy_fields(value *to, const value *from, const char *const *keys)
{
    for (; *keys; keys++)
        set(to, *keys, copy_of(field(from, *keys)));
}

value *parse_object(const char *text)
{
    struct json_tokener *tokener = allocated(json_tokener_new());
    /* Not JSON_TOKENER_STRICT: in json-c 0.18 that refuses every character beyond ASCII. */
    json_tokener_set_flags(tokener, JSON_TOKENER_VALIDATE_UTF8);
    value *parsed = json_tokener_parse_ex(tokener, text, -1);
    bool whole = parsed && !text[json_tokener_get_parse_end(tokener)];
    json_tokener_free(tokener);
    if (whole && json_object_is_type(parsed, json_type_object))
        return parsed;
    json_object_put(parsed);
    return NULL;
}

const char *one_line(value *content)
{
    return json_object_to_json_string_ext(content, JSON_C_TO_STRING_NOSLASHESCAPE);
}

char *line_of(value *content)
{
    HELD value *wrapper = new_list();
    push(wrapper, shared(content));
    const char *text = one_line(wrapper);
    return allocated(strndup(text + 1, strlen(text) - 2));
}

const char *indented(value *content)
{
    return json_object_to_json_string_ext(content, JSON_C_TO_STRING_NOSLASHESCAPE |
                                                       JSON_C_TO_STRING_PRETTY |
                                                       JSON_C_TO_STRING_SPACED);
}

static void write_inner_item(FILE *out, value *content)
{
    HELD value *wrapper = new_list();
    push(wrapper, shared(content));
    /* Without the wrapper's "[\n" and "\n]". Its items are one step in already. */
    const char *text = indented(wrapper) + 2;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        fprintf(out, "\n  %.*s", (int)(end - text), text);
}

void write_indented(FILE *out, value *object, const char *long_list)
{
    HELD value *rest = new_object();
    EACH_FIELD (entry, object)
        if (!same(KEY(entry), long_list))
            set(rest, KEY(entry), shared(VALUE(entry)));
    const char *start = indented(rest);
    fprintf(out, "%.*s,\n  \"%s\": [", (int)strlen(start) - 2, start, long_list);
    EACH (item, field(object, long_list)) {
        fputs(item_index ? "," : "", out);
        write_inner_item(out, item);
    }
    fputs("\n  ]\n}\n", out);
}

char *joined(const value *list, const char *separator)
{
    char *text = format("%s", "");
    EACH (item, list)
        append(&text, separator, "%s", text_of(item));
    return text;
}

char **argument_vector(const value *words)
{
    char **arguments = allocated(calloc(length_of(words) + 1, sizeof(char *)));
    EACH (word, words)
        arguments[word_index] = format("%s", text_of(word));
    return arguments;
}
