#include "workarounds.h"

#include "allocator_build.h"
#include "rate.h"
#include "recognition.h"
#include "text.h"

bool stands_beside(const struct result *result, const struct result *other)
{
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        if (axis != AXIS_ALLOCATOR && !cell_is(&other->cell, axis, result->cell.axis[axis]))
            return false;
    return true;
}

bool is_systems_own(const struct result *result)
{
    AUTO_FREE char *system = system_name(result->host.os);
    return streq(result->build.origin, system);
}

static bool has_other(const struct result *one, const struct result *other, const char *hash)
{
    return !streq(variable_text(one->hashes, hash), variable_text(other->hashes, hash));
}

static void add_alternative(struct arena *arena, struct map *by_distance,
                            const struct result *failing, const struct result *other,
                            double glibcs_peak)
{
    bool other_build = has_other(other, failing, "allocator") || has_other(other, failing, "ahead");
    bool other_settings = !variables_equal(other->settings, failing->settings);
    bool other_family = !streq(other->allocator_family, failing->allocator_family);
    double peak = peak_rss_of(other);
    struct alternative alternative = {
        .result = other,
        .differs = other_family     ? "family"
                   : !other_build   ? "settings"
                   : other_settings ? "build and settings"
                                    : "build",
        .rate = rate_text(arena, other),
        .peak_rss_kib = peak,
        .has_rss_change = peak > 0 && glibcs_peak > 0,
        .rss_change = glibcs_peak > 0 ? peak / glibcs_peak - 1 : 0,
    };
    if (!result_verified(other))
        arena_append(arena, &alternative.rate, ": ", "%s", other->reason);
    /* A setting is the least to change, and the system's own package the easiest to get. Among
     * equals, the smaller wins. */
    const char *order =
        arena_printf(arena, "%d %d %.0f %s", other_family ? 4 : 2 * other_build + other_settings,
                     !is_systems_own(other), peak, other->cell.axis[AXIS_ALLOCATOR]);
    *MAP_AT(arena, by_distance, order, struct alternative) = alternative;
}

static bool is_alternative(const struct result *failing, const struct result *other)
{
    return stands_beside(failing, other) && !cell_is_as_is(&other->cell) &&
           !cell_is(&other->cell, AXIS_ALLOCATOR, failing->cell.axis[AXIS_ALLOCATOR]);
}

struct workaround workaround_for(struct arena *arena, const struct result *failing,
                                 struct results results, struct results alternatives)
{
    double glibcs_peak = 0;
    FOR_EACH (result, results)
        if (stands_beside(failing, result) && cell_is_glibc(&result->cell))
            glibcs_peak = peak_rss_of(result);
    struct map by_distance = {0};
    FOR_EACH (other, alternatives)
        if (is_alternative(failing, other))
            add_alternative(arena, &by_distance, failing, other, glibcs_peak);
    /* The run's own other columns count too, unless they have been tried again. */
    FOR_EACH (other, results) {
        bool is_repeated = false;
        FOR_EACH (again, alternatives)
            is_repeated |= streq(again->cell.id, other->cell.id);
        if (!is_repeated && is_alternative(failing, other) && result_verified(other))
            add_alternative(arena, &by_distance, failing, other, glibcs_peak);
    }
    map_sort(&by_distance);
    struct workaround workaround = {.failing = failing};
    FOR_EACH (other, alternatives)
        if (cell_is_audited(&other->cell) &&
            cell_is(&other->cell, AXIS_CASE, failing->cell.axis[AXIS_CASE]))
            workaround.audited = other;
    FOR_EACH_VALUE (const struct alternative, alternative, by_distance) {
        bool is_cured = workaround.nearest && !streq(workaround.nearest->differs, "family");
        if (is_cured && streq(alternative->differs, "family"))
            break;
        PUSH(arena, &workaround.tried, alternative);
        if (!workaround.nearest && alternative->result->verdict == OUTCOME_PASS)
            workaround.nearest = alternative;
    }
    return workaround;
}

struct workarounds workarounds_among(struct arena *arena, struct results results,
                                     struct results alternatives)
{
    struct workarounds workarounds = {0};
    FOR_EACH (result, results)
        if (result->failures)
            PUSH(arena, &workarounds, workaround_for(arena, result, results, alternatives));
    return workarounds;
}
