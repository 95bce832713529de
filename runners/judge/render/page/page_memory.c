/* The memory of all of a workload's processes together: its peak, and its course in one trial. */
#include "page.h"

#include "labels.h"
#include "metrics.h"
#include "statistics.h"
#include "text.h"

#include <math.h>
#include <string.h>

/* A shorter one shows only the start-up. */
#define SHORTEST_COURSE_SECONDS 0.5

/* Only passing trials have metrics, and a program may have died of its growth. */
static double peak_of(const struct result *result)
{
    struct numbers peaks = result_samples(result, PEAK_TREE);
    struct numbers course = result_course(result, TREE_KIB);
    double highest = 0;
    FOR_EACH (kib, course)
        highest = fmax(highest, kib);
    return peaks.length ? median_of(peaks) : course.length > 1 ? highest : 0;
}

static const char *in_mib(struct arena *arena, double kib)
{
    return arena_printf(arena, kib < 10 * 1024 ? "%.1f" : "%.0f", kib / 1024);
}

static const char *line_for(struct arena *arena, const struct result *result, int width,
                            double glibcs)
{
    const char *line =
        arena_printf(arena, "%-*s  peak %s MiB", width, result->cell.axis[AXIS_ALLOCATOR],
                     in_mib(arena, peak_of(result)));
    if (!result_samples(result, PEAK_TREE).length)
        arena_append(arena, &line, " ", "(it did not pass)");
    else if (glibcs > 0 && !cell_is_glibc(&result->cell))
        arena_append(arena, &line, " ", "(%s)",
                     signed_percent(arena, peak_of(result) / glibcs - 1));
    struct numbers seconds = result_course(result, "seconds");
    struct numbers course = result_course(result, TREE_KIB);
    if (seconds.length < 2 || seconds.items[seconds.length - 1] < SHORTEST_COURSE_SECONDS)
        return line;
    arena_append(arena, &line, "; ",
                 "over %s s:", short_number(arena, seconds.items[seconds.length - 1]));
    FOR_EACH (kib, course)
        arena_append(arena, &line, " ", "%s", in_mib(arena, kib));
    return arena_printf(arena, "%s MiB", line);
}

static void write_group(const struct page *page, const char *label, struct map *by_allocator)
{
    map_sort(by_allocator);
    int width = 0;
    double glibcs = 0;
    FOR_EACH_VALUE (const struct result, result, *by_allocator) {
        int length = (int)strlen(result->cell.axis[AXIS_ALLOCATOR]);
        width = length > width ? length : width;
        if (cell_is_glibc(&result->cell) && !result->failures)
            glibcs = peak_of(result);
    }
    struct texts lines = {0};
    FOR_EACH_VALUE (const struct result, result, *by_allocator)
        PUSH(page->arena, &lines, line_for(page->arena, result, width, glibcs));
    ITEM(page, "%s", label);
    page_details(page, lines);
}

void page_memory(const struct page *page, struct results results)
{
    struct arena *arena = page->arena;
    struct map groups = {0};
    FOR_EACH (result, results) {
        if (!is_worth_details(result) || !(peak_of(result) > 0))
            continue;
        const char *key = arena_printf(
            arena, "%s\n%s", label_without(arena, result, AXIS_ALLOCATOR), result->host_label);
        map_put(arena, MAP_AT(arena, &groups, key, struct map), allocator_order(arena, result),
                (void *)result);
    }
    if (groups.length)
        HEADING(page, 1, "Memory of all the program's processes together");
    FOR_EACH_AT (group, groups)
        write_group(page, arena_printf(arena, "%.*s", (int)strcspn(group->key, "\n"), group->key),
                    group->value);
}
