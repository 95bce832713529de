#include "page.h"

#include "cell_record.h"
#include "grid.h"
#include "text.h"

static value *grid_entry(const value *cell)
{
    if (!cell)
        return new_text("-");
    OWNED char *text = cell_rate(cell);
    if (flag_at(cell, "new_failure"))
        append(&text, " ", "NEW");
    if (flag_at(cell, "shared_with_glibc"))
        append(&text, " ", "(g)");
    return new_text(text);
}

static bool only_passes(const value *row)
{
    EACH_FIELD (entry, field(row, "cells"))
        if (outcome_at(VALUE(entry), "verdict") > OUTCOME_SKIP)
            return false;
    return true;
}

/* Leaves out the variants that passed, where the plain row of their case is there to see. */
static value *rows_to_show(const struct page *page, const value *grid, int *left_out)
{
    value *shown = new_list();
    const char *plain_case = "";
    EACH (row, field(grid, "rows")) {
        if (!flag_at(row, "is_variant"))
            plain_case = text_at(row, "case");
        if (page->every_row || !flag_at(row, "is_variant") || !has_text(row, "case", plain_case) ||
            !only_passes(row)) {
            push(shown, shared(row));
            continue;
        }
        EACH_FIELD (entry, field(row, "cells"))
            *left_out += has_text(VALUE(entry), "verdict", "pass");
    }
    return shown;
}

static const char *column_title(const value *columns, const value *column)
{
    EACH (other, columns)
        if (other != column && has_text(other, "allocator", text_at(column, "allocator")))
            return text_at(column, "label");
    return text_at(column, "allocator");
}

static void write_block(const struct page *page, const value *rows, const value *columns,
                        size_t first, value *(*entry_for)(const value *cell))
{
    size_t end = first + page->writer->allocators_across;
    end = end < length_of(columns) ? end : length_of(columns);
    HELD value *table = new_list();
    value *header = new_list();
    push(table, header);
    push(header, new_text("case"));
    for (size_t i = first; i < end; i++)
        push(header, new_text(column_title(columns, item_at(columns, i))));

    EACH (row, rows) {
        HELD value *line = new_list();
        push(line, shared(field(row, "label")));
        bool any = false;
        for (size_t i = first; i < end; i++) {
            const value *cell = field(field(row, "cells"), text_at(item_at(columns, i), "label"));
            any = any || cell;
            push(line, entry_for(cell));
        }
        if (any)
            push(table, shared(line));
    }
    if (length_of(table) > 1)
        page->writer->table(page->out, table);
}

void page_table(const struct page *page, const value *rows, const value *columns,
                value *(*entry_for)(const value *cell))
{
    for (size_t first = 0; first < length_of(columns); first += page->writer->allocators_across)
        write_block(page, rows, columns, first, entry_for);
}

static void write_grid(const struct page *page, const value *grid)
{
    const struct writer *writer = page->writer;
    OWNED char *title = format("%s: %s", text_at(grid, "title"), text_at(grid, "setting"));
    writer->heading(page->out, 2, title);
    if (field(grid, "note"))
        writer->paragraph(page->out, text_at(grid, "note"));

    int left_out = 0;
    HELD value *rows = rows_to_show(page, grid, &left_out);
    page_table(page, rows, field(grid, "columns"), grid_entry);
    OWNED char *more = format("%d more passed with another link, toolkit, cudart, env, tool or "
                              "fingerprint; --all lists them.",
                              left_out);
    if (left_out)
        writer->paragraph(page->out, more);
}

void page_grids(const struct page *page, const value *cells)
{
    HELD value *grids = grids_of(cells);
    HELD value *allocators = new_list();
    const char *host = "";
    EACH (grid, grids) {
        if (!has_text(grid, "host", host))
            page->writer->heading(page->out, 1, text_at(grid, "host"));
        host = text_at(grid, "host");
        write_grid(page, grid);
        if (!has_text(item_at(grids, grid_index + 1), "host", host))
            page_numbers(page, grids, host);
        EACH (column, field(grid, "columns"))
            push_once(allocators, text_at(column, "label"));
    }
    if (!length_of(grids))
        return;
    OWNED char *builds = joined(allocators, ", ");
    OWNED char *legend = format(
        "Counts are failures/trials; for a failure, those of the confirming trials (+n: seen n "
        "times, in screening only). (g): glibc fails in the same way, so it does not count against "
        "the allocator. A dash: not tested. (older): a newer record has another fingerprint, or "
        "other sources of the case. Allocators: %s.",
        builds);
    page->writer->heading(page->out, 2, "Key");
    page->writer->paragraph(page->out, legend);
}
