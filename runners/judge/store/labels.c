#include "labels.h"

#include "text.h"

#include <string.h>

static const char *const usual_allocators[] = {AS_IS,      "glibc",    "tcmalloc",
                                               "jemalloc", "mimalloc", NULL};

const char *host_label(struct arena *arena, const struct result *result)
{
    const struct host_facts *host = &result->host;
    char *label = xasprintf("%s", *result->host_gpu ? result->host_gpu : "No GPU");
    if (*host->kernel_module)
        append(&label, ", ", "kernel module %s", host->kernel_module);
    if (!cell_is(&result->cell, AXIS_PLATFORM, "host"))
        append(&label, ", ", "container %s", result->cell.axis[AXIS_PLATFORM]);
    if (*host->os)
        append(&label, ", ", "%s", host->os);
    append(&label, ", ", "glibc %s, %s", host->glibc, host->architecture);
    if (host->page_size > 4096)
        append(&label, ", ", "%d KiB pages", (int)(host->page_size / 1024));
    return arena_take(arena, label);
}

const char *build_label(struct arena *arena, const struct result *result)
{
    const struct allocator_build *build = &result->build;
    const char *package = result->allocator_version;
    if (!*build->family)
        return package;
    bool is_said =
        streq(build->family, "other") || strstr(result->cell.axis[AXIS_ALLOCATOR], build->family);
    char *label = xasprintf("%s", is_said ? "" : build->family);
    if (*build->version)
        append(&label, " ", "%s", build->version);
    append(&label, ", ", "%s", build->origin);
    /* What else is preloaded with it. */
    const char *company = strstr(package, " through ");
    company = company ? company : strstr(package, " after ");
    company = company ? company : strstr(package, " before ");
    if (company)
        append(&label, ",", "%s", company);
    return arena_take(arena, label);
}

const char *allocator_label(struct arena *arena, const struct result *result)
{
    const char *name = result->cell.axis[AXIS_ALLOCATOR];
    const char *build = build_label(arena, result);
    return *build ? arena_printf(arena, "%s (%s)", name, build) : name;
}

const char *driver_label(struct arena *arena, const struct result *result)
{
    const char *name = result->cell.axis[AXIS_DRIVER];
    return *result->libcuda_version ? arena_printf(arena, "%s (%s)", result->libcuda_version, name)
                                    : name;
}

const char *case_label(struct arena *arena, const struct result *result)
{
    const char *name = result->cell.axis[AXIS_CASE];
    return *result->workload ? arena_printf(arena, "%s [%s]", name, result->workload) : name;
}

const char *cell_label(struct arena *arena, const struct result *result)
{
    return label_without(arena, result, AXIS_PLATFORM);
}

const char *label_without(struct arena *arena, const struct result *result, enum axis axis)
{
    const struct cell *cell = &result->cell;
    char *label = xasprintf("%s", case_label(arena, result));
    /* glibc's own is the host's, which has its label. */
    if (axis != AXIS_ALLOCATOR)
        append(&label, " ", "under %s",
               *result->allocator_version ? allocator_label(arena, result)
                                          : cell->axis[AXIS_ALLOCATOR]);
    if (!cell_is(cell, AXIS_LINK, "preload"))
        append(&label, " ", "(%s)", cell->axis[AXIS_LINK]);
    if (!cell_lacks(cell, AXIS_DRIVER) && axis != AXIS_DRIVER) {
        append(&label, ", ", "driver %s", cell->axis[AXIS_DRIVER]);
        if (*result->libcuda_version)
            append(&label, " ", "(%s%s)", result->libcuda_version,
                   result->user_mode_only ? ", user mode only" : "");
    }
    if (!cell_lacks(cell, AXIS_TOOLKIT) && axis != AXIS_TOOLKIT)
        append(&label, ", ", "CUDA %s", cell->axis[AXIS_TOOLKIT]);
    if (cell_is(cell, AXIS_CUDART, "static"))
        append(&label, axis == AXIS_TOOLKIT ? ", " : " ", "static");
    if (!cell_is(cell, AXIS_PLATFORM, "host") && axis != AXIS_PLATFORM)
        append(&label, ", ", "in %s", cell->axis[AXIS_PLATFORM]);
    for (enum axis other = 0; other < AXIS_COUNT; other++)
        if (cell_departs(cell, other))
            append(&label, ", ", "%s %s", other == AXIS_TOOL ? "with" : axis_name(other),
                   cell->axis[other]);
    if (result->cut_short)
        append(&label, ", ", "timeout %g s", result->timeout.value);
    return arena_take(arena, label);
}

const char *failure_verb(enum kind kind, enum outcome outcome)
{
    static const char *const verbs[OUTCOME_COUNT] = {[OUTCOME_FAIL] = "fails",
                                                     [OUTCOME_HANG] = "hangs",
                                                     [OUTCOME_CRASH] = "crashes",
                                                     [OUTCOME_CORRUPT] = "gets wrong data"};
    return kind == KIND_WORKLOAD && outcome == OUTCOME_CORRUPT ? "prints something else"
                                                               : verbs[outcome];
}

const char *day_of(struct arena *arena, const char *date)
{
    return arena_printf(arena, "%.10s", date);
}

const char *plural(struct arena *arena, int64_t count, const char *noun)
{
    return arena_take(arena, counted(count, noun));
}

bool makes_variants(enum axis axis)
{
    return axis != AXIS_PLATFORM && axis != AXIS_DRIVER && axis != AXIS_CASE &&
           axis != AXIS_ALLOCATOR;
}

unsigned usual_rank(const char *name)
{
    return name_index(usual_allocators, name);
}

bool is_usual_name(const char *name)
{
    return usual_allocators[usual_rank(name)];
}

bool is_usual_allocator(const struct result *result)
{
    return is_usual_name(result->cell.axis[AXIS_ALLOCATOR]);
}

const char *host_order(struct arena *arena, const struct result *result)
{
    return arena_printf(arena, "%d %d %s", !*result->host_gpu,
                        !cell_is(&result->cell, AXIS_PLATFORM, "host"), result->host_label);
}

const char *allocator_order(struct arena *arena, const struct result *result)
{
    return arena_printf(arena, "%u %s %s", usual_rank(result->cell.axis[AXIS_ALLOCATOR]),
                        allocator_label(arena, result), result->allocator_version);
}

int newest_result_first(const void *left, const void *right)
{
    const struct result *a = *(const struct result *const *)left;
    const struct result *b = *(const struct result *const *)right;
    int order = a->misdated - b->misdated;
    order = order ? order : a->cut_short - b->cut_short;
    order = order ? order : strcmp(b->date, a->date);
    order = order ? order : strcmp(b->last_run, a->last_run);
    order = order ? order : strcmp(a->cell.id, b->cell.id);
    return order ? order : strcmp(a->fingerprint, b->fingerprint);
}

const char *unused_preload_sentence(struct arena *arena, const struct unused_preload *preload)
{
    return arena_printf(arena,
                        streq(preload->fate, "lost")
                            ? "%s, from %s, is loaded but lost to the malloc of %s"
                            : "%s, from %s, was ignored, and %s serves malloc",
                        preload->file, preload->from, base_name(preload->malloc));
}
