#include "control_lookup.h"

#include "comparable.h"
#include "excess.h"
#include "labels.h"
#include "text.h"

struct map results_by_case(struct arena *arena, struct results results)
{
    struct map by_case = {0};
    FOR_EACH (result, results) {
        struct results *own = MAP_AT(arena, &by_case, result->cell.axis[AXIS_CASE], struct results);
        PUSH(arena, own, result);
    }
    return by_case;
}

static bool is_control(const struct result *result, const struct result *other,
                       const char *const changes[AXIS_COUNT], unsigned changed)
{
    /* It may be any allocator, this very one included. */
    if (changed & ALONG(AXIS_ALLOCATOR) && cell_is_as_is(&other->cell))
        return false;
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool is_same =
            streq(cell_name_today(&result->cell, axis), cell_name_today(&other->cell, axis));
        if (changed & ALONG(axis)) {
            if (streq(changes[axis], ANY_OTHER) ? is_same
                                                : !cell_is(&other->cell, axis, changes[axis]))
                return false;
        } else if (!is_same) {
            /* A case with no CUDA has no toolkit and no driver, and so goes with any. */
            if (!cell_lacks(&result->cell, axis) && !cell_lacks(&other->cell, axis))
                return false;
            changed |= ALONG(axis);
        }
    }
    return result_verified(other) && result_may_control(result, other, changed);
}

struct results controls_with(struct arena *arena, const struct map *by_case,
                             const struct result *result, const char *const changes[AXIS_COUNT])
{
    unsigned changed = 0;
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        changed |= changes[axis] && *changes[axis] ? ALONG(axis) : 0;
    struct results found = {0};
    const struct results *candidates = map_get(
        by_case, changed & ALONG(AXIS_CASE) ? changes[AXIS_CASE] : result->cell.axis[AXIS_CASE]);
    if (!changed || !candidates)
        return found;
    FOR_EACH (other, *candidates)
        if (is_control(result, other, changes, changed))
            PUSH(arena, &found, other);
    SORT(found, newest_result_first);
    return found;
}

struct results controls_along(struct arena *arena, const struct map *by_case,
                              const struct result *result, enum axis axis, const char *name)
{
    const char *changes[AXIS_COUNT] = {0};
    changes[axis] = name;
    return controls_with(arena, by_case, result, changes);
}

/* A control's trials are in its own cell too, if that was selected. */
static bool includes(const struct result *whole, const struct result *control)
{
    FOR_EACH_AT (outcome, control->outcomes) {
        const struct outcome_count *own = result_outcome(whole, outcome->signature.text);
        if (!own || own->confirming < outcome->count)
            return false;
    }
    return true;
}

const struct result *glibc_control_of(struct arena *arena, const struct result *result,
                                      const struct map *by_case)
{
    if (cell_is_glibc(&result->cell))
        return NULL;
    const struct result *beside = NULL;
    FOR_EACH_AT (control, result->controls)
        if (!beside && cell_is_glibc(&control->cell) && result_verified(control))
            beside = control;
    /* The rate of a race drifts, so passes from another hour do not outweigh these. */
    if (!result->failures || (beside && fails_as_often(result, beside)))
        return beside;
    struct results found = controls_along(arena, by_case, result, AXIS_ALLOCATOR, "glibc");
    if (!found.length)
        return beside;
    struct result *sum = result_copy(arena, found.items[0]);
    for (size_t i = 1; i < found.length; i++)
        result_add(arena, sum, found.items[i]);
    if (beside && !includes(sum, beside))
        result_add(arena, sum, beside);
    return sum;
}
