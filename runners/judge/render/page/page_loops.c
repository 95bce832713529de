/* What the timed cases got done, in iterations as well as in seconds. */
#include "page.h"

#include "labels.h"
#include "loops.h"

#include <math.h>

struct tally {
    int64_t cells;
    double seconds, iterations;
    double fewest, most; /* in one trial */
};

static void count(struct tally *tally, struct loops loops)
{
    tally->fewest = tally->cells++ ? fmin(tally->fewest, loops.per_trial) : loops.per_trial;
    tally->most = fmax(tally->most, loops.per_trial);
    tally->seconds += loops.seconds;
    tally->iterations += loops.iterations;
}

static const char *range_of(struct arena *arena, const struct tally *tally)
{
    return tally->fewest == tally->most
               ? arena_printf(arena, "%.0f", tally->most)
               : arena_printf(arena, "%.0f to %.0f", tally->fewest, tally->most);
}

struct tallies {
    struct tally all;
    struct map by_case;
};

static struct tallies tallies_of(struct arena *arena, struct results results)
{
    struct tallies tallies = {0};
    FOR_EACH (result, results) {
        struct loops loops = loops_of(result);
        if (!loops.per_trial)
            continue;
        count(&tallies.all, loops);
        const char *name =
            arena_printf(arena, "%s, %g s", result->cell.axis[AXIS_CASE], result->duration.value);
        count(MAP_AT(arena, &tallies.by_case, name, struct tally), loops);
    }
    map_sort(&tallies.by_case);
    return tallies;
}

static void write_table(const struct page *page, const struct map *by_case)
{
    struct arena *arena = page->arena;
    struct table table = {0};
    table_add_row(page, &table,
                  KEYS("loop", "seconds in all", "iterations in all", "median in a trial"));
    FOR_EACH_AT (entry, *by_case) {
        const struct tally *tally = entry->value;
        table_add_row(page, &table,
                      KEYS(entry->key, short_number(arena, tally->seconds),
                           arena_printf(arena, "%.0f", tally->iterations), range_of(arena, tally)));
    }
    page_table(page, &table);
}

void page_loops(const struct page *page, struct results results)
{
    struct arena *arena = page->arena;
    struct tallies tallies = tallies_of(arena, results);
    const struct tally *all = &tallies.all;
    if (!all->cells)
        return;
    PARAGRAPH(page, "%s looped without a failure for %s s and %.0f iterations: %s in a trial.",
              plural(arena, all->cells, "cell"), short_number(arena, all->seconds), all->iterations,
              range_of(arena, all));
    if (page->in_full)
        write_table(page, &tallies.by_case);
}

void page_each_loop(const struct page *page, struct results results)
{
    struct tallies tallies = tallies_of(page->arena, results);
    if (!tallies.all.cells)
        return;
    HEADING(page, 1, "How far the loops got without a failure");
    write_table(page, &tallies.by_case);
}
