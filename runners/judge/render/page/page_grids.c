#include "page.h"

#include "labels.h"
#include "rate.h"
#include "text.h"

#include <string.h>

/* A git host shows no Markdown beyond about 500 kB, and nobody reads ten thousand passes. */
enum { MOST_ROWS = 60, MOST_COLUMNS = 8 };
/* Some crashes take minutes to come, so such a pass says what no short one does. */
enum { LONG_LOOP_SECONDS = 60 };

static struct entry grid_entry(const struct page *page, const struct row *row,
                               const struct result *result)
{
    const char *text = rate_text(page->arena, result);
    if (result->new_failure)
        arena_append(page->arena, &text, " ", "NEW");
    if (result->accepted)
        arena_append(page->arena, &text, " ", "accepted");
    if (result->shared_with_glibc == MAYBE_YES)
        arena_append(page->arena, &text, " ", "(g)");
    const char *day = day_of(page->arena, result->date);
    if (!streq(row->day, day))
        arena_append(page->arena, &text, ", ", "%s", day);
    return (struct entry){.text = text, .address = result->evidence};
}

static bool has_only(const struct row *row, struct columns columns, enum outcome verdict)
{
    FOR_EACH_AT (column, columns) {
        const struct result *result = row_get(row, column->key);
        if (result && result->verdict != verdict && result->verdict != OUTCOME_SKIP)
            return false;
    }
    return true;
}

/* Several rows as one. Each sum is a result with one outcome, and the date of the newest. */
struct total {
    struct row row;
    struct map sums;
};

static void add_to_total(struct arena *arena, struct total *total, const struct row *row,
                         struct columns columns)
{
    FOR_EACH_AT (column, columns) {
        const struct result *result = row_get(row, column->key);
        if (!result || result->verdict == OUTCOME_SKIP)
            continue;
        struct result *sum = map_get(&total->sums, column->key);
        if (!sum) {
            sum = result_new(arena);
            sum->verdict = result->verdict;
            PUSH(arena, &sum->outcomes, {.signature.outcome = result->verdict});
            map_put(arena, &total->sums, column->key, sum);
            row_put(arena, &total->row, column->key, sum);
        }
        outcome_add_trials(sum->outcomes.items, rate_in_all_trials(result).trials, 0);
        if (strcmp(result->date, sum->date) > 0) {
            sum->date = result->date;
            sum->evidence = result->evidence;
        }
    }
}

static bool has_long_loop(const struct row *row, struct columns columns)
{
    FOR_EACH_AT (column, columns) {
        const struct result *result = row_get(row, column->key);
        if (result && result->duration.value >= LONG_LOOP_SECONDS)
            return true;
    }
    return false;
}

/* Rows that only passed are added up into one: always with `every_pass`, and otherwise the variants
 * whose plain row is there to see. So are those that a long grid has unsupported. */
static void write_rows(const struct page *page, const struct grid *grid, struct columns columns,
                       bool every_pass)
{
    bool is_long = grid->rows.length > MOST_ROWS;
    bool has_room = page->in_full || (page->every_row && !every_pass && !is_long);
    struct rows shown = {0};
    struct total passed = {
        .row = {.label = every_pass ? "(all other rows)" : "(other variants)", .day = grid->day}};
    struct total refused = {.row = {.label = "(the unsupported rows)", .day = grid->day}};
    const char *plain_case = "";
    FOR_EACH (row, grid->rows) {
        bool is_variant = !streq(row->label, row->case_name);
        plain_case = is_variant ? plain_case : row->case_name;
        bool is_minor = (every_pass || (is_variant && streq(row->case_name, plain_case))) &&
                        !has_long_loop(row, columns);
        if (!has_room && is_minor && has_only(row, columns, OUTCOME_PASS))
            add_to_total(page->arena, &passed, row, columns);
        else if (!has_room && is_long && has_only(row, columns, OUTCOME_UNSUPPORTED) &&
                 !has_only(row, columns, OUTCOME_SKIP))
            add_to_total(page->arena, &refused, row, columns);
        else
            PUSH(page->arena, &shown, row);
    }
    PUSH(page->arena, &shown, &passed.row);
    PUSH(page->arena, &shown, &refused.row);
    page_blocks(page, shown, columns, grid_entry);
}

static void write_grid(const struct page *page, const struct grid *grid)
{
    HEADING(page, 2, "%s: %s", grid->title, grid->setting);
    if (page->overview || grid->user_mode_only)
        PARAGRAPH(page, "%sMeasured on %s.",
                  grid->user_mode_only
                      ? "User-mode library only: this driver's kernel module was not tested. "
                      : "",
                  grid->day);
    struct columns first = {0};
    struct columns others = {0};
    FOR_EACH_AT (column, grid->columns) {
        struct columns *list =
            grid->columns.length > MOST_COLUMNS && !is_usual_allocator(column->example) ? &others
                                                                                        : &first;
        PUSH(page->arena, list, *column);
    }
    write_rows(page, grid, first, false);
    write_rows(page, grid, others, true);
}

void page_grids(const struct page *page, struct results results)
{
    struct grids grids = grids_of(page->arena, results);
    for (size_t i = 0; i < grids.length; i++) {
        const char *host = grids.items[i]->host;
        if (!i || !streq(grids.items[i - 1]->host, host))
            HEADING(page, 1, "%s", host);
        write_grid(page, grids.items[i]);
        if (i + 1 == grids.length || !streq(grids.items[i + 1]->host, host))
            page_numbers(page, grids, host);
    }
    if (!grids.length)
        return;
    HEADING(page, 2, "Key");
    PARAGRAPH(
        page,
        "Counts are failures/trials; for a failure, those of the confirming trials (+n: seen n "
        "times, in screening only). (g): glibc fails in the same way, so it does not count against "
        "the allocator. A dash: not tested. (older): the case or a library has changed since. "
        "An entry has a date if it is older than its grid. Rows in "
        "brackets add up those that --all lists.");
}
