/* The numbers that cases measure: for each host one table, with the drivers next to each other. */
#include "page.h"

#include "shared_rounds.h"
#include "statistics.h"
#include "text.h"

#include <math.h>

/* For a program it is why people switch. For a time, the medians alone may be of different runs. */
static double ratio_to_glibc(const struct row *row, const struct result *result)
{
    if (!row->glibc || row->glibc == result ||
        (result->kind != KIND_WORKLOAD && !result_has_rounds(result, row->metric)))
        return NAN;
    return ratio_of_medians(row->glibc, result, row->metric);
}

static struct entry entry_for(const struct page *page, const struct row *row,
                              const struct result *result)
{
    struct numbers samples = result_samples(result, row->metric);
    const char *text = arena_printf(page->arena, "%s (%zu)",
                                    short_number(page->arena, median_of(samples)), samples.length);
    double ratio = ratio_to_glibc(row, result);
    if (isfinite(ratio))
        arena_append(page->arena, &text, " ", "%s", signed_percent(page->arena, ratio - 1));
    return (struct entry){.text = text, .address = result->evidence};
}

static void add_result(struct arena *arena, struct map *rows, const char *name, const char *column,
                       const struct result *result)
{
    FOR_EACH (metric, result->measures) {
        if (!result_samples(result, metric).length)
            continue;
        const char *label = arena_printf(arena, "%s: %s", name, metric);
        if (*result->libcuda_version)
            arena_append(arena, &label, ", ", "driver %s%s", result->libcuda_version,
                         result->user_mode_only ? " (user mode only)" : "");
        struct row *row = MAP_AT(arena, rows, label, struct row);
        row->label = label;
        row->metric = metric;
        row_put(arena, row, column, result);
        if (cell_is_glibc(&result->cell))
            row->glibc = result;
    }
}

static bool are_of_several_runs(struct results results)
{
    FOR_EACH (result, results)
        if (result->other_runs || !streq(result->last_run, results.items[0]->last_run))
            return true;
    return false;
}

void page_numbers(const struct page *page, struct grids grids, const char *host)
{
    struct map rows = {0};
    struct map columns = {0};
    struct results timed = {0};
    FOR_EACH (grid, grids) {
        if (!streq(grid->host, host))
            continue;
        FOR_EACH (row, grid->rows) {
            FOR_EACH_AT (column, grid->columns) {
                const struct result *result = row_get(row, column->key);
                if (!result || !result->measures.length)
                    continue;
                *MAP_AT(page->arena, &columns, column->key, struct column) = *column;
                if (result->rounds.length)
                    PUSH(page->arena, &timed, result);
                add_result(page->arena, &rows, row->label, column->key, result);
            }
        }
    }
    map_sort(&rows);
    struct rows ordered = {0};
    FOR_EACH_VALUE (const struct row, row, rows)
        PUSH(page->arena, &ordered, row);
    if (ordered.length)
        HEADING(page, 2, "Numbers: median (samples)");
    if (are_of_several_runs(timed))
        PARAGRAPH(page, "These times are from several runs, and vary with the host's load. Go by "
                        "the percentages: they compare with glibc in the same run.");
    page_blocks(page, ordered, columns_in_order(page->arena, &columns), entry_for);
}
