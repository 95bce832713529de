#include "grid.h"

#include "relatives.h"
#include "text.h"

#include <string.h>

/* The axes that a grid states once and that only some rows depart from. */
static const char *const minor_axes[] = {"link", "toolkit", "cudart", "env", "tool"};

char *host_label(const value *cell)
{
    char *label = format("%s", field(cell, "host_gpu") ? text_at(cell, "host_gpu") : "No GPU");
    if (field(cell, "kernel_module"))
        append(&label, ", ", "kernel module %s", text_at(cell, "kernel_module"));
    if (!has_text(cell, "platform", "host"))
        append(&label, ", ", "container %s", text_at(cell, "platform"));
    if (field(cell, "os"))
        append(&label, ", ", "%s", text_at(cell, "os"));
    append(&label, ", ", "glibc %s, %s", text_at(cell, "glibc"), text_at(cell, "architecture"));
    if (integer_at(cell, "page_size") > 4096)
        append(&label, ", ", "%d KiB pages", (int)(integer_at(cell, "page_size") / 1024));
    return label;
}

char *allocator_label(const value *cell)
{
    char *label = format("%s", text_at(cell, "allocator"));
    if (field(cell, "allocator_version"))
        append(&label, " ", "(%s)", text_at(cell, "allocator_version"));
    return label;
}

static char *axis_label(const value *cell, const char *axis)
{
    const char *name = text_at(cell, axis);
    const char *version = same(axis, "toolkit") ? text_at(cell, "toolkit_version") : "";
    if (*version && !starts_with(version, name))
        return format("%s=%s (%s)", axis, name, version);
    return format("%s=%s", axis, name);
}

char *cell_label(const value *cell)
{
    char *label = format("%s under %s", text_at(cell, "case"), text_at(cell, "allocator"));
    if (!has_text(cell, "link", "preload"))
        append(&label, " ", "(%s)", text_at(cell, "link"));
    if (!has_text(cell, "driver", "none")) {
        append(&label, ", ", "driver %s", text_at(cell, "driver"));
        if (field(cell, "libcuda_version"))
            append(&label, " ", "(%s%s)", text_at(cell, "libcuda_version"),
                   flag_at(cell, "user_mode_only") ? ", user mode only" : "");
        append(&label, ", ", "CUDA %s%s", text_at(cell, "toolkit"),
               has_text(cell, "cudart", "static") ? " static" : "");
    }
    if (!has_text(cell, "env", "plain"))
        append(&label, ", ", "env %s", text_at(cell, "env"));
    if (!has_text(cell, "tool", "native"))
        append(&label, ", ", "with %s", text_at(cell, "tool"));
    return label;
}

static int by_order(const void *left, const void *right)
{
    return strverscmp(text_at(*(value *const *)left, "order"),
                      text_at(*(value *const *)right, "order"));
}

value *sorted_values(const value *object)
{
    value *list = new_list();
    EACH_FIELD (entry, object)
        push(list, shared(VALUE(entry)));
    json_object_array_sort(list, by_order);
    return list;
}

/* The value of a minor axis that the most cases were run with, as its label. */
static char *usual_value(const value *cells, const char *axis)
{
    HELD value *cases = new_object();
    EACH (cell, cells) {
        OWNED char *label = axis_label(cell, axis);
        increase(object_at(cases, label), text_at(cell, "case"), 1);
    }
    const char *usual = "";
    int64_t best = 0;
    EACH_FIELD (entry, cases) {
        int64_t score = (int64_t)json_object_object_length(VALUE(entry)) << 32;
        EACH_FIELD (count, VALUE(entry))
            score += json_object_get_int(VALUE(count));
        if (score > best) {
            best = score;
            usual = KEY(entry);
        }
    }
    return format("%s", usual);
}

static void add_column(value *columns, const value *cell, const char *label)
{
    static const char *const first[] = {"glibc", "tcmalloc", "jemalloc", "mimalloc"};
    size_t rank = 0;
    while (rank < COUNT(first) && !has_text(cell, "allocator", first[rank]))
        rank++;
    OWNED char *order = format("%zu %s", rank, label);
    value *column = object_at(columns, label);
    set_text(column, "label", label);
    set_text(column, "allocator", text_at(cell, "allocator"));
    set_text(column, "order", order);
}

static void add_to_row(value *rows, value *cell, const char *column, const value *usual)
{
    OWNED char *label = format("%s", text_at(cell, "case"));
    for (size_t i = 0; i < COUNT(minor_axes); i++) {
        OWNED char *own = axis_label(cell, minor_axes[i]);
        if (!contains(usual, own))
            append(&label, " ", "%s", own);
    }
    /* Counts with different fingerprints are never added up, so the older gets a row to itself. */
    OWNED char *plain = format("%s", label);
    if (flag_at(cell, "older"))
        append(&label, " ", "(older)");
    for (int age = 2; field(field(field(rows, label), "cells"), column); age++) {
        free(label);
        label = format("%s (older, %d)", plain, age);
    }
    value *row = object_at(rows, label);
    set_text(row, "label", label);
    set_text(row, "order", label);
    set_text(row, "case", text_at(cell, "case"));
    set_flag(row, "is_variant", !has_text(cell, "case", label));
    set(object_at(row, "cells"), column, shared(cell));
}

static bool all_skipped(const value *row)
{
    EACH_FIELD (entry, field(row, "cells"))
        if (!has_text(VALUE(entry), "verdict", "skip"))
            return false;
    return true;
}

static void lay_out(value *grid)
{
    value *cells = field(grid, "cells");
    sort_newest_first(cells);
    HELD value *usual = new_list();
    OWNED char *setting = NULL;
    for (size_t i = 0; i < COUNT(minor_axes); i++) {
        OWNED char *label = usual_value(cells, minor_axes[i]);
        push(usual, new_text(label));
        if (!strstr(label, "=none") && !same(label, "env=plain") && !same(label, "tool=native"))
            append(&setting, " ", "%s", label);
    }
    set_text(grid, "setting", setting);

    HELD value *columns = new_object();
    HELD value *rows = new_object();
    EACH (cell, cells) {
        OWNED char *column = allocator_label(cell);
        if (!has_text(cell, "verdict", "skip"))
            add_column(columns, cell, column);
        add_to_row(rows, cell, column, usual);
    }
    set(grid, "columns", sorted_values(columns));
    HELD value *ordered = sorted_values(rows);
    EACH (row, ordered)
        if (!all_skipped(row))
            push(list_at(grid, "rows"), shared(row));
}

static void add_to_grid(value *grids, value *cell)
{
    bool is_control = has_text(cell, "driver", "none");
    OWNED char *host = host_label(cell);
    OWNED char *title =
        is_control ? format("Controls with no CUDA")
        : field(cell, "libcuda_version")
            ? format("Driver %s (%s)", text_at(cell, "libcuda_version"), text_at(cell, "driver"))
            : format("Driver %s", text_at(cell, "driver"));
    OWNED char *order = format("%d %d %s %d %s", !field(cell, "host_gpu"),
                               !has_text(cell, "platform", "host"), host, is_control, title);
    value *grid = object_at(grids, order);
    set_text(grid, "order", order);
    set_text(grid, "host", host);
    set_text(grid, "title", title);
    if (flag_at(cell, "user_mode_only"))
        set_text(grid, "note",
                 "User-mode library only: this driver's kernel module was not tested.");
    push(list_at(grid, "cells"), shared(cell));
}

value *grids_of(const value *cells)
{
    HELD value *by_key = new_object();
    EACH (cell, cells)
        add_to_grid(by_key, cell);
    HELD value *ordered = sorted_values(by_key);
    value *grids = new_list();
    EACH (grid, ordered) {
        lay_out(grid);
        if (field(grid, "rows"))
            push(grids, shared(grid));
    }
    return grids;
}
