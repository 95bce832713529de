#include "support_grid.h"

#include "allocator_build.h"
#include "labels.h"
#include "text.h"

#include <string.h>

/* A grid of so many rows is read at a glance, and need leave nothing for later. */
enum { FEW_ROWS = 12 };

enum support square_support(const struct square *square)
{
    return square->standing ? square->standing->answer.support : SUPPORT_NOT_TESTED;
}

const char *system_label(struct arena *arena, const struct result *result)
{
    const struct host_facts *host = &result->host;
    const char *label = arena_take(arena, system_name(host->os));
    if (!*host->os && !cell_is(&result->cell, AXIS_PLATFORM, "host"))
        label = result->cell.axis[AXIS_PLATFORM];
    if (*host->architecture && !streq(host->architecture, "x86_64"))
        arena_append(arena, &label, ", ", "%s", host->architecture);
    if (host->page_size > 4096)
        arena_append(arena, &label, ", ", "%d KiB pages", (int)(host->page_size / 1024));
    if (!*result->host_gpu)
        arena_append(arena, &label, ", ", "no GPU");
    return label;
}

static const char *name_today(const struct result *result)
{
    return cell_name_today(&result->cell, AXIS_ALLOCATOR);
}

const char *build_row_label(struct arena *arena, const struct result *result)
{
    const char *build = build_label(arena, result);
    if (streq(name_today(result), "glibc"))
        return arena_printf(arena, "glibc (%s, no preload)", result->host.glibc);
    return *build ? arena_printf(arena, "%s (%s)", name_today(result), build) : name_today(result);
}

static bool is_tuned(const struct result *result)
{
    return result->settings.length || strstr(result->allocator_version, " before ") ||
           strstr(result->allocator_version, " after ");
}

const char *build_row_order(struct arena *arena, const struct result *result)
{
    const char *family = *result->build.family ? result->build.family : name_today(result);
    return arena_printf(arena, "%d %u %u %s", is_tuned(result), usual_rank(family),
                        usual_rank(name_today(result)), build_row_label(arena, result));
}

/* A driver under which nothing starts still fails the few cases that never start it. */
static bool has_started(const struct standing *standing)
{
    return standing->answer.support > SUPPORT_UNSUPPORTED;
}

static const char *column_key(struct arena *arena, const struct result *result)
{
    return arena_printf(arena, "%s %d", result->libcuda_version, result->user_mode_only);
}

/* Returns the index of each column, by its key. */
static struct map add_columns(struct arena *arena, struct support_grid *grid,
                              struct standings standings)
{
    struct map examples = {0};
    FOR_EACH_AT (standing, standings)
        if (has_started(standing))
            map_put(arena, &examples, column_key(arena, standing->newest), standing);
    map_sort(&examples);
    struct map indexes = {0};
    struct texts versions = {0};
    FOR_EACH_AT (entry, examples) {
        const struct result *example = ((const struct standing *)entry->value)->newest;
        *MAP_AT(arena, &indexes, entry->key, size_t) = grid->drivers.length;
        PUSH(arena, &grid->drivers, {example->libcuda_version, example->user_mode_only});
        PUSH(arena, &versions, example->libcuda_version);
    }
    FOR_EACH_AT (standing, standings)
        if (standing->answer.support == SUPPORT_UNSUPPORTED &&
            !texts_have(versions, standing->newest->libcuda_version))
            texts_add_once(arena, &grid->refused, standing->newest->libcuda_version);
    return indexes;
}

/* A static link has another file. */
static const struct result *preloaded_example(const struct standing *standing)
{
    FOR_EACH (result, standing->results)
        if (cell_is(&result->cell, AXIS_LINK, "preload") && result_verified(result))
            return result;
    return standing->newest;
}

static const char *file_key(struct arena *arena, const struct result *result)
{
    const char *hash = variable_find(result->hashes, "allocator");
    return arena_printf(arena, "%s\n%s\n%s\n%s\n%s", system_label(arena, result),
                        hash ? hash : name_today(result), result->build.version,
                        result->allocator_version,
                        texts_joined(arena, variables_spelled(arena, result->settings), " "));
}

/* For each file, the result that has the most usual of its names. */
static struct map namesakes_of(struct arena *arena, struct standings standings)
{
    struct map by_file = {0};
    FOR_EACH_AT (standing, standings) {
        const struct result *example = preloaded_example(standing);
        const struct result **best =
            MAP_AT(arena, &by_file, file_key(arena, example), const struct result *);
        if (!*best || strcmp(build_row_order(arena, example), build_row_order(arena, *best)) < 0)
            *best = example;
    }
    return by_file;
}

struct draft_row {
    struct build_row row;
    struct standings standings;
    bool is_main;
};

static bool is_main(const struct result *example, const struct standing *standing)
{
    bool says_much =
        standing->answer.support == SUPPORT_NO || standing->answer.cases_run >= CASES_FOR_YES;
    return !is_tuned(example) && (says_much || is_usual_name(name_today(example)));
}

/* Of `struct draft_row`. Systems come in the order of the standings. */
static struct map draft_rows(struct arena *arena, struct standings standings,
                             const struct map *columns)
{
    struct map namesakes = namesakes_of(arena, standings);
    struct map systems = {0};
    struct map drafts = {0};
    FOR_EACH_AT (standing, standings) {
        if (standing->answer.support == SUPPORT_NOT_TESTED ||
            !map_get(columns, column_key(arena, standing->newest)))
            continue;
        const struct result *example = *MAP_AT(
            arena, &namesakes, file_key(arena, preloaded_example(standing)), const struct result *);
        const char *system = system_label(arena, example);
        size_t *rank = MAP_AT(arena, &systems, system, size_t);
        *rank = *rank ? *rank : systems.length;
        const char *key = arena_printf(arena, "%zu %s", *rank, build_row_order(arena, example));
        struct draft_row *draft = MAP_AT(arena, &drafts, key, struct draft_row);
        draft->row = (struct build_row){example, build_row_label(arena, example), system, NULL};
        draft->is_main |= is_main(example, standing);
        PUSH(arena, &draft->standings, *standing);
    }
    map_sort(&drafts);
    return drafts;
}

static int lower_first(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

static void add_note(struct arena *arena, struct support_grid *grid, struct square *square,
                     struct note note)
{
    size_t number = notes_add(arena, &grid->notes, note) + 1;
    FOR_EACH (other, square->notes)
        if (other == number)
            return;
    PUSH(arena, &square->notes, number);
    SORT(square->notes, lower_first);
}

static void add_row(struct arena *arena, struct support_grid *grid, const struct draft_row *draft,
                    const struct map *columns)
{
    struct build_row row = draft->row;
    row.squares = arena_alloc(arena, grid->drivers.length * sizeof *row.squares);
    for (int noting = 0; noting <= 1; noting++) {
        FOR_EACH_AT (standing, draft->standings) {
            const size_t *column = map_get(columns, column_key(arena, standing->newest));
            struct square *square = &row.squares[*column];
            enum support support = standing->answer.support;
            if (!square->standing || support > square_support(square))
                square->standing = standing;
            if (noting && (support == SUPPORT_NO) == (square_support(square) == SUPPORT_NO))
                FOR_EACH_AT (note, standing->answer.notes)
                    add_note(arena, grid, square, *note);
        }
    }
    PUSH(arena, &grid->rows, row);
}

struct support_grid support_grid_of(struct arena *arena, struct standings standings)
{
    struct support_grid grid = {0};
    struct map columns = add_columns(arena, &grid, standings);
    struct map drafts = draft_rows(arena, standings, &columns);
    bool has_main = false;
    FOR_EACH_VALUE (const struct draft_row, draft, drafts)
        has_main |= draft->is_main;
    bool all_are_main = !has_main || drafts.length <= FEW_ROWS;
    for (int first = 1; first >= 0; first--) {
        FOR_EACH_VALUE (const struct draft_row, draft, drafts)
            if ((all_are_main || draft->is_main) == first)
                add_row(arena, &grid, draft, &columns);
        grid.main_rows = first ? grid.rows.length : grid.main_rows;
    }
    FOR_EACH_AT (standing, standings)
        FOR_EACH_AT (note, standing->answer.general)
            notes_add(arena, &grid.general, *note);
    return grid;
}
