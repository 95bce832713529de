/* Short, total accessors over json-c.
 *
 * A missing field, or one of another type, reads as "", 0, false or an empty list. Getters lend;
 * `set` and `push` take over the value, and `shared` makes a second reference to give away.
 */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct json_object value;

static inline void release_value(value **variable)
{
    json_object_put(*variable);
}

/* Marks a variable that owns its reference until the end of the block. */
#define HELD __attribute__((cleanup(release_value)))

/* Visits a list's items up to the first null. */
#define EACH(item, list)                                                                           \
    for (size_t item##_index = 0, item##_go = 1; item##_go && item##_index < length_of(list);      \
         item##_index++)                                                                           \
        for (value *item = (item##_go = 0, item_at(list, item##_index)); item && !item##_go;       \
             item##_go = 1)

#define EACH_FIELD(entry, object)                                                                  \
    for (struct lh_entry *entry = first_field(object); entry; entry = lh_entry_next(entry))
#define KEY(entry) ((const char *)lh_entry_k(entry))
#define VALUE(entry) ((value *)lh_entry_v(entry))

value *new_object(void);
value *new_list(void);
value *new_text(const char *text);
value *new_number(double number);
value *shared(value *original);
value *copy_of(value *original);

value *field(const value *object, const char *key);
struct lh_entry *first_field(const value *object);
size_t length_of(const value *list);
value *item_at(const value *list, size_t index);
const char *text_of(value *text);
const char *text_at(const value *object, const char *key);
int64_t integer_at(const value *object, const char *key);
double number_at(const value *object, const char *key);
bool flag_at(const value *object, const char *key);
bool has_text(const value *object, const char *key, const char *text);
bool contains(const value *list, const char *text);

/* The first object in `list` whose `key` is `text`, or NULL. */
value *find(const value *list, const char *key, const char *text);

/* The list or object at `key`, which is created if it is missing. */
value *list_at(value *object, const char *key);
value *object_at(value *object, const char *key);

void set(value *object, const char *key, value *content);
/* Stores null for NULL and for "". */
void set_text(value *object, const char *key, const char *text);
void set_integer(value *object, const char *key, int64_t number);
void set_flag(value *object, const char *key, bool flag);
void increase(value *object, const char *key, int64_t amount);
void push(value *list, value *item);
void push_once(value *list, const char *text);

/* Adds `text` if `applies`, and frees it either way. */
void push_text_if(value *list, bool applies, char *text);

/* A new list of the values of `object`. */
value *values_of(const value *object);

/* Copies the named fields; `keys` ends with NULL. */
void copy_fields(value *to, const value *from, const char *const *keys);

/* NULL unless `text` is one JSON object and nothing else. */
value *parse_object(const char *text);

/* Text that lives as long as `content`. */
const char *one_line(value *content);
const char *indented(value *content);

/* As one_line(), for one of many values: json-c would keep each text until its value's end. */
char *line_of(value *content);

/* As indented(), with the field `long_list` last, and its text never whole in memory. */
void write_indented(FILE *out, value *object, const char *long_list);

/* The words of `list`, with `separator` between them. The caller frees it. */
char *joined(const value *list, const char *separator);

/* A list of texts as exec() takes it. It is never freed: this is for a child about to exec. */
char **argument_vector(const value *words);
