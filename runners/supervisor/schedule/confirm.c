#include "confirm.h"

#include "cut_down.h"
#include "executor.h"
#include "gpu_health.h"
#include "issues_file.h"
#include "pool.h"
#include "preflight.h"
#include "record_file.h"
#include "rounds.h"
#include "text.h"

#include <malloc.h>

/* Trials wait in this file until the GPU has been found well after them, for so many rounds. */
#define PENDING "pending.jsonl"
enum { ROUNDS_PER_CHECK = 25 };

/* What the record says of a cell so far. */
struct screened {
    int device;
    int64_t rounds_done;
    bool can_run; /* it gave an answer, or a budget left it out */
    bool is_suspect;
    bool hangs;
    bool is_plain; /* every screening trial failed, in ways that known issues explain */
    const struct result *mixed; /* its result, if it is a mixed suspect */
};

static bool always_failed_as_known(const struct run *run, struct known_issues issues,
                                   struct result result)
{
    FOR_EACH_AT (it, result.outcomes)
        if (it->count > it->confirming && !is_failure(it->signature.outcome))
            return false;
    return !run_finds_new_failure(run, issues, result);
}

static void note_results(struct arena *arena, const struct run *run, struct map *by_id)
{
    SCRATCH_ARENA(scratch);
    struct record record = record_read(scratch, run->record_path);
    struct known_issues issues = {0};
    if (run->plan.known_trials)
        issues = issues_read(scratch, run_path(scratch, run, KNOWN_ISSUES));
    FOR_EACH_VALUE (const struct result, result, record.results) {
        struct screened *screened = MAP_AT(arena, by_id, result->cell.id, struct screened);
        *screened = (struct screened){.device = (int)result->device.value,
                                      .rounds_done = result->confirming.trials,
                                      .can_run = result_verified(result) || result->left_out};
        FOR_EACH_AT (it, result->outcomes) {
            bool failed = is_failure(it->signature.outcome) && it->count > it->confirming;
            screened->is_suspect |= failed && !needs_gpu_fault(result->needs);
            screened->hangs |= failed && it->signature.outcome == OUTCOME_HANG;
        }
        screened->is_plain = screened->is_suspect && always_failed_as_known(run, issues, *result);
        if (screened->is_suspect && result->members.length)
            screened->mixed = result_copy(arena, result);
    }
}

static const struct member *member_named(struct group group, const char *id)
{
    FOR_EACH_AT (member, group)
        if (streq(member->cell->cell.id, id))
            return member;
    return NULL;
}

static void add_member(struct arena *arena, const struct run *run, struct group *group,
                       const char *id, const struct screened *before, int suspects_device)
{
    if (member_named(*group, id) || (before && !before->can_run))
        return;
    const struct planned_cell *cell = run_cell(arena, run, id);
    if (!cell)
        return;
    /* The same GPU as before, or the counts could not be added up. */
    int device = device_for(demand_of(cell), before ? before->device : suspects_device);
    SCRATCH_ARENA(scratch);
    const struct result *described =
        executor_describe(scratch, (struct trial){.run = run, .cell = cell, .device = device});
    if (!has_verdict(described) || (before && *described->not_tested))
        PUSH(arena, group,
             {cell, device, before ? before->rounds_done : 0, before && before->hangs});
}

/* Suspects of one case share their controls, unless a tool such as the audit sets them apart. */
static const char *group_name(struct arena *arena, const struct cell *cell)
{
    const char *name = cell->axis[AXIS_CASE];
    if (cell_is_native(cell))
        return name;
    return arena_printf(arena, "%s with %s", name, cell->axis[AXIS_TOOL]);
}

static struct map group_suspects(struct arena *arena, const struct run *run, double deadline)
{
    SCRATCH_ARENA(scratch);
    struct map screened = {0};
    note_results(scratch, run, &screened);
    struct map groups = {0};
    FOR_EACH_AT (entry, screened) {
        const struct screened *suspect = entry->value;
        const struct planned_cell *cell =
            suspect->is_suspect ? run_cell(scratch, run, entry->key) : NULL;
        if (!cell)
            continue;
        struct group *group = MAP_AT(arena, &groups, group_name(arena, &cell->cell), struct group);
        group->is_in_doubt |= !suspect->is_plain;
        add_member(arena, run, group, entry->key, suspect, suspect->device);
        FOR_EACH (id, cell->controls)
            add_member(arena, run, group, id, map_get(&screened, id), suspect->device);
        const struct member *member = member_named(*group, entry->key);
        if (suspect->mixed && member && run->header.confirm_trials)
            cut_down_failures(arena, run, group, member, suspect->mixed, deadline);
    }
    return groups;
}

static void confirm_once(const struct run *run, const struct job *job)
{
    SCRATCH_ARENA(scratch);
    const struct member *member = job->context;
    struct planned_cell cell = *member->cell;
    cell.order = job->order.length ? job->order : cell.order;
    struct trial trial = {run, &cell, job->device, job->seed, false};
    const struct result *result = executor_confirm(scratch, trial);
    AUTO_FREE char *pending = run_scratch(run, PENDING);
    record_append_unsynced(pending, result);
}

static void check_gpus(const struct run *run, struct group group, const struct map *results)
{
    SCRATCH_ARENA(scratch);
    struct map checked = {0};
    FOR_EACH_VALUE (const struct result, result, *results) {
        const struct member *member = member_named(group, result->cell.id);
        if (!member || !result->failures || !*result->gpu)
            continue;
        const char *place =
            arena_printf(scratch, "%s %d", result->cell.axis[AXIS_PLATFORM], member->device);
        if (map_add(scratch, &checked, place))
            executor_check_gpu(
                (struct trial){.run = run, .cell = member->cell, .device = member->device});
    }
}

static bool confirm_rounds(const struct pool *pool, struct group group, int64_t first, int64_t end)
{
    SCRATCH_ARENA(scratch);
    const struct run *run = pool->run;
    struct jobs jobs = jobs_of_rounds(scratch, group, first, end, run->header.seed.value);
    if (!jobs.length)
        return true;
    AUTO_FREE char *path = run_scratch(run, PENDING);
    struct run_header header = run->header;
    header.cells.is_set = false; /* those are the lines of a resumed record */
    record_begin(path, &header);
    bool sound = pool_run(pool, jobs);

    struct record pending = record_read(scratch, path);
    check_gpus(run, group, &pending.results);
    AUTO_FREE char *sickness = run_sickness(run);
    if (!sickness)
        FOR_EACH_VALUE (const struct result, result, pending.results)
            record_append(run->record_path, result);
    return sound && !pending.problems.length;
}

bool confirm_suspects(const struct run *run, int jobs, double deadline)
{
    SCRATCH_ARENA(scratch);
    struct map groups = group_suspects(scratch, run, deadline);
    malloc_trim(0); /* every trial forks this process */
    bool sound = true;
    FOR_EACH_AT (entry, groups) {
        const struct group *group = entry->value;
        int64_t rounds = rounds_for(*group, run->header.confirm_trials, run->plan.known_trials);
        struct progress progress =
            progress_begin(arena_printf(scratch, "Confirming %s beside its controls", entry->key),
                           (size_t)rounds * group->length);
        struct pool pool = {run, jobs, confirm_once, &progress, 0, deadline};
        for (int64_t first = 0; first < rounds; first += ROUNDS_PER_CHECK) {
            AUTO_FREE char *sickness = run_sickness(run);
            if (sickness)
                return sound;
            int64_t end = first + ROUNDS_PER_CHECK;
            pool.done_before = (size_t)first * group->length;
            sound &= confirm_rounds(&pool, *group, first, end < rounds ? end : rounds);
        }
    }
    return sound;
}
