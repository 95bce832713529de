#include "commands.h"

#include "cell_record.h"
#include "text.h"

#include <string.h>

/* What a trial gets beyond its duration if no timeout is given. */
enum { GRACE_SECONDS = 60 };

/* A product has a list of names for each axis, and one value for each of these. */
static const char *const settings[] = {"host",           "require_gpu", "trials",
                                       "confirm_trials", "try_words",   NULL};

static int by_text(const void *left, const void *right)
{
    return strcmp(text_of(*(value *const *)left), text_of(*(value *const *)right));
}

static value *as_product(const value *want)
{
    value *product = new_object();
    copy_fields(product, want, settings);
    copy_fields(product, want, (const char *const[]){"runs", "duration", NULL});
    for (const char *const *axis = cell_axes; *axis; axis++)
        push(list_at(product, *axis), shared(field(want, *axis)));
    /* A shorter one only saves time, and the other cases of the product may need theirs. */
    if (number_at(want, "timeout") > number_at(want, "duration") + GRACE_SECONDS)
        set(product, "timeout", shared(field(want, "timeout")));
    return product;
}

static char *key_without(const value *product, const char *left_out)
{
    HELD value *parts = new_list();
    for (const char *const *key = settings; *key; key++)
        push(parts, shared(field(product, *key)));
    for (const char *const *axis = cell_axes; *axis; axis++)
        if (!same(*axis, left_out))
            push(parts, shared(field(product, *axis)));
    return format("%s", one_line(parts));
}

/* A case that does not loop goes with any duration. */
static bool fit_together(const value *one, const value *other)
{
    bool both_loop = field(one, "duration") && field(other, "duration");
    return number_at(one, "timeout") == number_at(other, "timeout") &&
           (!both_loop || number_at(one, "duration") == number_at(other, "duration"));
}

static void absorb(value *product, const value *other, const char *axis)
{
    EACH (name, field(other, axis))
        push_once(field(product, axis), text_of(name));
    EACH (run, field(other, "runs"))
        push_once(list_at(product, "runs"), text_of(run));
    if (field(other, "duration"))
        set(product, "duration", shared(field(other, "duration")));
}

/* Unites the products that differ in this axis alone. */
static value *united_along(const value *products, const char *axis)
{
    value *united = new_list();
    HELD value *alike = new_object();
    EACH (product, products) {
        OWNED char *key = key_without(product, axis);
        value *host = NULL;
        EACH (candidate, list_at(alike, key))
            host = !host && fit_together(candidate, product) ? candidate : host;
        if (host) {
            absorb(host, product, axis);
        } else {
            push(field(alike, key), shared(product));
            push(united, shared(product));
        }
    }
    EACH (product, united)
        json_object_array_sort(field(product, axis), by_text);
    return united;
}

static bool has_all(const value *names, const value *cases, const char *prefix)
{
    size_t count = 0;
    EACH (name, cases) {
        if (starts_with(text_of(name), prefix) && !contains(names, text_of(name)))
            return false;
        count += starts_with(text_of(name), prefix);
    }
    return count > 1;
}

/* A whole area, or the whole catalogue, is written as a glob. */
static value *abridged(const value *names, const value *cases)
{
    value *words = new_list();
    bool whole_catalogue = has_all(names, cases, "");
    EACH (name, names) {
        const char *text = text_of(name);
        OWNED char *area =
            format("%.*s", whole_catalogue ? 0 : (int)(base_name(text) - text), text);
        OWNED char *glob = format("%s*", area);
        push_once(words, contains(cases, text) && has_all(names, cases, area) ? glob : text);
    }
    return words;
}

static void add_option(value *words, const char *option, const char *text)
{
    push(words, new_text(option));
    push(words, new_text(text));
}

/* From the commands of the product's runs: their matrix, and the builds that they added to it. */
static void add_origins(value *words, const value *product, const value *headers)
{
    HELD value *added = new_list();
    EACH (run, field(product, "runs")) {
        const value *command = field(find(headers, "run", text_of(run)), "command");
        EACH (word, command) {
            const char *option = text_of(word);
            const char *text = text_of(item_at(command, word_index + 1));
            OWNED char *name = format("%.*s", (int)strcspn(text, "="), text);
            OWNED char *addition = format("%s %s", option, name);
            bool is_used = starts_with(option, "--add-") && !contains(added, addition) &&
                           contains(field(product, option + strlen("--add-")), name);
            if (is_used || (same(option, "--matrix") && !contains(words, option)))
                add_option(words, option, text);
            if (is_used)
                push_once(added, addition);
        }
    }
}

static char *command_of(const value *product, const struct launcher *launcher)
{
    static const char *const numbers[][2] = {{"trials", "--trials"},
                                             {"confirm_trials", "--confirm-trials"},
                                             {"duration", "--duration"},
                                             {"timeout", "--timeout"}};
    HELD value *words = new_list();
    bool is_try = field(product, "try_words");
    add_option(words, launcher->program, is_try ? "try" : "run");
    EACH (option, launcher->options)
        push(words, shared(option));
    add_origins(words, product, launcher->headers);
    const value *selectors = field(product, "selectors");
    if (!is_try && !selectors)
        push(words, new_text("--exact"));
    for (const char *const *axis = cell_axes; *axis; axis++) {
        OWNED char *option = format("--%s", *axis);
        HELD value *names =
            abridged(field(selectors ? selectors : product, *axis),
                     same(*axis, "case") && !is_try ? launcher->ordinary_cases : NULL);
        EACH (name, names)
            if (!same(text_of(name), "none"))
                add_option(words, option, text_of(name));
    }
    for (size_t i = 0; i < COUNT(numbers); i++) {
        OWNED char *number = format("%.9g", number_at(product, numbers[i][0]));
        if (field(product, numbers[i][0]))
            add_option(words, numbers[i][1], number);
    }
    if (flag_at(product, "require_gpu"))
        push(words, new_text("--require-gpu"));
    EACH (word, field(product, "try_words"))
        push(words, shared(word));

    char *command = NULL;
    EACH (word, words)
        append_word(&command, text_of(word));
    return command;
}

static value *products_of(const value *wanted, const char *first_axis)
{
    HELD value *single = new_list();
    EACH (want, wanted)
        if (!field(want, "selectors"))
            push(single, as_product(want));
    value *products = united_along(single, first_axis);
    for (const char *const *axis = cell_axes; *axis; axis++) {
        HELD value *before = products;
        products = united_along(before, *axis);
    }
    return products;
}

value *commands_for(const value *wanted, const struct launcher *launcher)
{
    HELD value *by_case = products_of(wanted, "case");
    HELD value *by_allocator = products_of(wanted, "allocator");
    value *fewest = length_of(by_allocator) < length_of(by_case) ? by_allocator : by_case;
    EACH (want, wanted)
        if (field(want, "selectors"))
            push(fewest, shared(want));
    value *commands = new_list();
    EACH (product, fewest) {
        OWNED char *text = command_of(product, launcher);
        value *command = new_object();
        set(command, "host", shared(field(product, "host")));
        set_text(command, "command", text);
        push(commands, command);
    }
    return commands;
}
