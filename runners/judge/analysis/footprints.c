#include "footprints.h"

#include "labels.h"
#include "metrics.h"
#include "shared_rounds.h"
#include "statistics.h"
#include "support_grid.h"
#include "text.h"

#include <math.h>

const struct footprint_measure footprint_measures[] = {
    [FOOTPRINT_START_UP] = {"Start-up",
                            "ms",
                            "the time from the first CUDA call to a working context",
                            "timing/start_up",
                            {"first_call_ms", "context_ms"},
                            1},
    [FOOTPRINT_RESIDENT] = {"Memory at start",
                            "MiB",
                            "the peak RSS of a process that only makes a context",
                            "timing/start_up",
                            {PEAK_RSS},
                            1.0 / 1024},
    [FOOTPRINT_KEPT] = {"Kept after free",
                        "MiB",
                        "what stays resident right after threads have freed 288 MiB",
                        "growth/dropped_buffers",
                        {"retained_kib"},
                        1.0 / 1024},
};

static bool is_plain(const struct result *result)
{
    const struct cell *cell = &result->cell;
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        if (cell_departs(cell, axis))
            return false;
    return result->verdict == OUTCOME_PASS && !result->older && cell_is(cell, AXIS_LINK, "preload");
}

static bool is_measured(const struct result *result)
{
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        if (cell_is(&result->cell, AXIS_CASE, footprint_measures[part].case_name))
            return is_plain(result);
    return false;
}

/* A case with no CUDA goes with every driver of its host. */
static bool goes_with(const struct result *result, const struct result *example)
{
    if (!streq(result->host_label, example->host_label))
        return false;
    return cell_lacks(&result->cell, AXIS_DRIVER) ||
           (streq(result->libcuda_version, example->libcuda_version) &&
            streq(result->toolkit_version, example->toolkit_version) &&
            cell_is(&result->cell, AXIS_CUDART, example->cell.axis[AXIS_CUDART]));
}

static const struct result *best_example(struct results measured)
{
    const struct result *best = NULL;
    size_t most = 0;
    FOR_EACH (example, measured) {
        /* Among equals, a driver with its own kernel module. */
        size_t score = !example->user_mode_only;
        FOR_EACH (result, measured)
            score += goes_with(result, example) ? 2 : 0;
        best = score > most ? example : best;
        most = score > most ? score : most;
    }
    return best;
}

/* The newest, if `measured` is sorted so. */
static const struct result *glibc_beside(struct results measured, const struct result *result)
{
    FOR_EACH (other, measured)
        if (cell_is_glibc(&other->cell) && goes_with(other, result) &&
            cell_is(&other->cell, AXIS_CASE, result->cell.axis[AXIS_CASE]))
            return other;
    return NULL;
}

/* A time is glibc's, times their ratio: so the builds compare although their runs do not. */
static void add_number(struct footprint *footprint, size_t part, const struct result *result,
                       const struct result *glibc)
{
    const struct footprint_measure *measure = &footprint_measures[part];
    if (footprint->samples[part] || !cell_is(&result->cell, AXIS_CASE, measure->case_name))
        return;
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < COUNT(measure->metrics) && measure->metrics[i]; i++) {
        const char *metric = measure->metrics[i];
        struct numbers samples = result_samples(result, metric);
        if (!samples.length)
            return;
        double median = median_of(samples);
        if (glibc && is_time(metric)) {
            double ratio = ratio_of_medians(glibc, result, metric);
            footprint->is_apart[part] |= !isfinite(ratio);
            median = isfinite(ratio) ? ratio * median_of(result_samples(glibc, metric)) : median;
        }
        sum += median;
        count = samples.length;
    }
    footprint->medians[part] = sum * measure->scale;
    footprint->samples[part] = isfinite(sum) ? count : 0;
}

struct footprints footprints_of(struct arena *arena, struct results results)
{
    SCRATCH_ARENA(scratch);
    struct results measured = {0};
    FOR_EACH (result, results)
        if (is_measured(result))
            PUSH(scratch, &measured, result);
    SORT(measured, newest_result_first);
    struct footprints footprints = {.example = best_example(measured)};
    struct map by_build = {0};
    FOR_EACH (result, measured) {
        if (!goes_with(result, footprints.example))
            continue;
        struct footprint *footprint =
            MAP_AT(scratch, &by_build, build_row_order(scratch, result), struct footprint);
        footprint->label = build_row_label(arena, result);
        footprint->is_glibc = cell_is_glibc(&result->cell);
        const struct result *glibc = glibc_beside(measured, result);
        for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
            add_number(footprint, part, result, glibc);
    }
    map_sort(&by_build);
    FOR_EACH_VALUE (const struct footprint, footprint, by_build)
        PUSH(arena, &footprints, *footprint);
    return footprints;
}

bool footprints_have(struct footprints footprints, enum footprint_part part)
{
    FOR_EACH_AT (footprint, footprints)
        if (footprint->samples[part])
            return true;
    return false;
}

bool footprint_is_doubtful(const struct footprint *footprint, enum footprint_part part)
{
    size_t samples = footprint->samples[part];
    return samples && (samples < FEWEST_SAMPLES || footprint->is_apart[part]);
}

const char *footprint_text(struct arena *arena, const struct footprint *footprint,
                           enum footprint_part part)
{
    if (!footprint->samples[part])
        return "-";
    return arena_printf(arena, "%.0f%s", footprint->medians[part],
                        footprint_is_doubtful(footprint, part) ? "?" : "");
}
