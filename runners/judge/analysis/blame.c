#include "blame.h"

#include "audit_blame.h"
#include "control_lookup.h"
#include "excess.h"

/* What the controls of one sort showed. Several may hold at once. */
struct evidence {
    const struct result *passing;
    bool fails_alike;
    bool fails_less;
    bool fails;
    bool too_few;
};

struct controls {
    struct evidence glibc;
    struct evidence drivers;
    struct evidence platforms;
    struct evidence allocators;
    struct evidence no_cuda;
};

static void weigh(struct evidence *evidence, const struct result *result,
                  const struct result *control)
{
    if (!result_verified(control))
        return;
    if (control->failures) {
        evidence->fails = true;
        evidence->fails_alike |= result_fails_alike(result, control);
        evidence->fails_less |=
            result_fails_alike(result, control) && !fails_as_often(result, control);
    } else if (passes_beyond_luck(control, result)) {
        evidence->passing = evidence->passing ? evidence->passing : control;
    } else {
        evidence->too_few = true;
    }
}

static struct evidence along(const struct map *by_case, const struct result *result, enum axis axis,
                             const char *name)
{
    SCRATCH_ARENA(scratch);
    struct evidence evidence = {0};
    struct results controls = controls_along(scratch, by_case, result, axis, name);
    FOR_EACH (control, controls)
        weigh(&evidence, result, control);
    return evidence;
}

static struct controls gather(struct arena *arena, const struct result *result,
                              const struct map *by_case)
{
    struct controls found = {
        .platforms = along(by_case, result, AXIS_PLATFORM, ANY_OTHER),
        .allocators = along(by_case, result, AXIS_ALLOCATOR, ANY_OTHER),
        .no_cuda = along(by_case, result, AXIS_CASE, result->no_cuda_control),
    };
    weigh(&found.glibc, result, glibc_control_of(arena, result, by_case));
    /* Interleaved trials come first, since the rate of a race drifts. */
    FOR_EACH_AT (control, result->controls)
        if (!cell_is(&control->cell, AXIS_DRIVER, result->cell.axis[AXIS_DRIVER]))
            weigh(&found.drivers, result, control);
    if (!found.drivers.passing && !found.drivers.fails && !found.drivers.too_few)
        found.drivers = along(by_case, result, AXIS_DRIVER, ANY_OTHER);
    if (cell_is_glibc(&result->cell))
        found.glibc = (struct evidence){.fails = true, .fails_alike = true};
    return found;
}

static struct blame on(enum culprit culprit, const char *because)
{
    return (struct blame){.on = culprit, .library = "", .because = because};
}

/* The sentence ends with the name that the passing control has on `axis`. */
static const char *naming(struct arena *arena, const char *start, struct evidence evidence,
                          enum axis axis)
{
    return arena_printf(arena, "%s %s", start, evidence.passing->cell.axis[axis]);
}

static struct blame where_glibc_fails(struct arena *arena, const struct result *result,
                                      const struct controls *found)
{
    if (found->glibc.fails_less)
        return on(BLAME_ALLOCATOR, "it fails far more often than under glibc");
    if (result->kind == KIND_HAZARD)
        return on(BLAME_PROGRAM,
                  arena_printf(arena,
                               "it relies on what CUDA does not promise, and fails under glibc%s",
                               found->glibc.fails_alike ? "" : " too, in another way"));
    if (!found->glibc.fails_alike)
        return on(BLAME_UNDECIDED, "glibc fails too, but in another way");
    if (found->drivers.passing)
        return on(BLAME_DRIVER, naming(arena, "it fails under glibc, and passes on the driver",
                                       found->drivers, AXIS_DRIVER));
    if (found->platforms.passing)
        return on(BLAME_PLATFORM, naming(arena, "it fails under glibc, and passes on the platform",
                                         found->platforms, AXIS_PLATFORM));
    if (result->kind == KIND_WORKLOAD && found->allocators.passing)
        return on(BLAME_ALLOCATOR, naming(arena, "it fails under glibc, and passes under",
                                          found->allocators, AXIS_ALLOCATOR));
    if (cell_is_glibc(&result->cell) && found->allocators.passing && !found->allocators.fails)
        return on(BLAME_ALLOCATOR,
                  naming(arena, "it passes under", found->allocators, AXIS_ALLOCATOR));
    if (result->kind == KIND_CONTROL || found->no_cuda.fails)
        return on(BLAME_PLATFORM, "it fails under glibc, with no CUDA");
    return on(BLAME_UNDECIDED,
              arena_printf(arena, "it fails under glibc, so %sCUDA or the platform",
                           result->kind == KIND_WORKLOAD ? "the program itself, " : ""));
}

static struct blame where_glibc_passes(struct arena *arena, const struct result *result,
                                       const struct controls *found)
{
    if (found->platforms.passing)
        return on(BLAME_PLATFORM,
                  naming(arena, "glibc passes, and so does this allocator on the platform",
                         found->platforms, AXIS_PLATFORM));
    if (result->kind == KIND_CONTROL || found->no_cuda.fails)
        return on(BLAME_ALLOCATOR, "glibc passes, and it fails with no CUDA");
    if (found->drivers.passing)
        return on(BLAME_COMBINATION,
                  naming(arena, "glibc passes, and so does this allocator on the driver",
                         found->drivers, AXIS_DRIVER));
    if (found->drivers.fails_alike)
        return on(BLAME_ALLOCATOR, "glibc passes, and it fails on another driver too");
    return on(BLAME_UNDECIDED, "glibc passes, so the allocator, alone or with this driver");
}

static void note_if_missing(struct arena *arena, struct blame *blame, struct evidence evidence,
                            const char *control)
{
    if (!evidence.passing && !evidence.fails)
        PUSH(arena, &blame->missing,
             evidence.too_few ? arena_printf(arena, "more trials of %s", control) : control);
}

static struct blame blame_by_controls(struct arena *arena, const struct result *result,
                                      const struct map *by_case)
{
    struct controls found = gather(arena, result, by_case);
    struct blame blame = found.glibc.fails ? where_glibc_fails(arena, result, &found)
                         : found.glibc.passing
                             ? where_glibc_passes(arena, result, &found)
                             : on(BLAME_UNDECIDED, "glibc gave no answer to rely on");
    if (blame.on == BLAME_PROGRAM)
        return blame;
    note_if_missing(arena, &blame, found.glibc, "glibc");
    if (*result->no_cuda_control)
        note_if_missing(arena, &blame, found.no_cuda, result->no_cuda_control);
    if (result->kind != KIND_CONTROL && !found.no_cuda.fails)
        note_if_missing(arena, &blame, found.drivers, "another driver");
    note_if_missing(arena, &blame, found.platforms, "another platform");
    return blame;
}

struct blame blame_of(struct arena *arena, const struct result *result, const struct map *by_case)
{
    if (result->findings.length)
        return blame_of_findings(arena, result);
    struct blame blame = blame_by_controls(arena, result, by_case);
    return cell_is_audited(&result->cell) ? blame
                                          : blame_beside_audit(arena, result, by_case, blame);
}
