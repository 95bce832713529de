#include "standings.h"

#include "labels.h"
#include "rate.h"
#include "text.h"

const char *const status_names[] = {"works",       "caveats",   "broken", "broken-with-glibc",
                                    "unsupported", "not-tested"};

struct failures {
    struct map by_case; /* for each a pointer to the result that says most */
    const struct result *breakage;
};

struct tally {
    struct results results;
    struct map answered;    /* the names of cases */
    struct failures own;    /* that glibc does not share; under glibc, all */
    struct failures shared; /* the others */
    const struct result *refusal;
    int64_t trials, failures;
    int refusals, answers, invalid, untested;
};

/* The results of one host, driver and allocator. */
struct group {
    struct results current;
    struct results old_failures;
    bool was_refused; /* in any result, outdated or not */
};

/* A hazard or a control does what nobody promised would work, and an error can be handled. */
static bool breaks_contract(const struct result *result)
{
    return is_promised(result) && result->verdict > OUTCOME_FAIL && !is_bystander(result);
}

/* The worst, and then the best attested. */
static bool says_more(const struct result *result, const struct result *other)
{
    return !other || result->verdict > other->verdict ||
           (result->verdict == other->verdict && result->trials > other->trials);
}

static void count_result(struct arena *arena, struct tally *tally, const struct result *result)
{
    const char *name = case_label(arena, result);
    PUSH(arena, &tally->results, result);
    tally->trials += rate_in_all_trials(result).trials;
    tally->failures += result->failures;
    tally->invalid += result_has_invalid(result);
    tally->untested += *result->not_tested && !result_has_answer(result);
    if (result->verdict == OUTCOME_UNSUPPORTED) {
        tally->refusal = result;
        tally->refusals++;
    }
    if (result_has_answer(result) && !cell_lacks(&result->cell, AXIS_DRIVER)) {
        tally->answers++;
        map_add(arena, &tally->answered, name);
    }
    if (!result->failures)
        return;
    struct failures *failures =
        result->shared_with_glibc == MAYBE_YES ? &tally->shared : &tally->own;
    const struct result **worst = MAP_AT(arena, &failures->by_case, name, const struct result *);
    if (says_more(result, *worst))
        *worst = result;
    if (!failures->breakage && breaks_contract(result))
        failures->breakage = result;
}

static bool is_broken(const struct failures *failures, const struct tally *tally)
{
    size_t promised = 0;
    FOR_EACH_VALUE (const struct result *, worst, failures->by_case)
        promised += is_promised(*worst);
    return failures->breakage || 2 * promised > tally->answered.length;
}

/* A few cases never start the driver, and pass even with one that NVIDIA refuses. */
static bool has_standing(const struct tally *tally)
{
    return tally->answers > tally->refusals;
}

static enum status status_of(const struct tally *tally)
{
    if (!has_standing(tally))
        return tally->refusal ? STATUS_UNSUPPORTED : STATUS_NOT_TESTED;
    if (is_broken(&tally->own, tally))
        return STATUS_BROKEN;
    if (is_broken(&tally->shared, tally))
        return STATUS_BROKEN_WITH_GLIBC;
    return tally->failures || tally->invalid || tally->untested ? STATUS_CAVEATS : STATUS_WORKS;
}

/* One for each known issue, and one for each other case. */
static void add_caveat(struct arena *arena, struct standing *standing, const struct result *result)
{
    const char *issue = result->outcomes.items[0].known_issue;
    FOR_EACH_AT (caveat, standing->caveats) {
        if (*issue && streq(caveat->known_issue, issue)) {
            caveat->more_cases++;
            return;
        }
    }
    PUSH(arena, &standing->caveats, {result, issue, 0});
}

const char *caveat_words(struct arena *arena, const struct caveat *caveat)
{
    const char *words = arena_printf(arena, "%s %s", case_label(arena, caveat->result),
                                     rate_text(arena, caveat->result));
    if (caveat->more_cases)
        arena_append(arena, &words, " ", "and %s", plural(arena, caveat->more_cases, "more case"));
    return words;
}

static void add_summary(struct arena *arena, struct standing *standing, const struct tally *tally)
{
    if (!has_standing(tally)) {
        standing->summary = (tally->refusal ? tally->refusal : standing->newest)->reason;
        return;
    }
    const char **summary = &standing->summary;
    FOR_EACH_AT (caveat, standing->caveats)
        arena_append(arena, summary, "; ", "%s", caveat_words(arena, caveat));
    size_t count = tally->shared.by_case.length;
    if (count)
        arena_append(arena, summary, "; ", "%zu %s as under glibc", count,
                     count == 1 ? "case fails" : "cases fail");
    if (tally->invalid)
        arena_append(arena, summary, "; ", "%d invalid", tally->invalid);
    if (tally->untested)
        arena_append(arena, summary, "; ", "%d not tested", tally->untested);
}

/* Then the "no" stands, although none of today's cases has run there. */
static bool was_ruled_out(const struct group *group, const struct yardstick *yardstick)
{
    SCRATCH_ARENA(scratch);
    return !group->was_refused &&
           support_of(scratch, group->old_failures, yardstick).support == SUPPORT_NO;
}

static const struct result *newest_of(const struct group *group)
{
    return (group->current.length ? group->current : group->old_failures).items[0];
}

static struct standing standing_of(struct arena *arena, const struct group *group,
                                   const struct results *no_cuda, const struct yardstick *yardstick)
{
    SCRATCH_ARENA(scratch);
    struct tally tally = {0};
    FOR_EACH (result, group->current)
        count_result(scratch, &tally, result);
    /* A case with no CUDA needs no driver, so its failure is the allocator's under each. */
    if (has_standing(&tally) && no_cuda)
        FOR_EACH (result, *no_cuda)
            count_result(scratch, &tally, result);
    if (has_standing(&tally) || was_ruled_out(group, yardstick))
        FOR_EACH (result, group->old_failures)
            count_result(scratch, &tally, result);

    struct standing standing = {.newest = newest_of(group),
                                .status = status_of(&tally),
                                .summary = "",
                                .cases = (int64_t)tally.answered.length,
                                .trials = tally.trials,
                                .failures = tally.failures};
    for (int breaking = 1; breaking >= 0; breaking--)
        FOR_EACH_VALUE (const struct result *, worst, tally.own.by_case)
            if (breaks_contract(*worst) == breaking)
                add_caveat(arena, &standing, *worst);
    add_summary(arena, &standing, &tally);
    const struct result *shown =
        standing.caveats.length ? standing.caveats.items[0].result : tally.shared.breakage;
    standing.evidence = (shown ? shown : standing.newest)->evidence;
    FOR_EACH (result, tally.results)
        PUSH(arena, &standing.results, result);
    standing.answer =
        has_standing(&tally)
            ? support_of(arena, standing.results, yardstick)
            : (struct support_answer){
                  .support = tally.refusal ? SUPPORT_UNSUPPORTED : SUPPORT_NOT_TESTED, .lack = ""};
    return standing;
}

static const char *place_of(struct arena *arena, const struct result *result)
{
    return arena_printf(arena, "%s %s", result->host_label, allocator_order(arena, result));
}

struct standings standings_of(struct arena *arena, struct results results,
                              const struct yardstick *yardstick)
{
    SCRATCH_ARENA(scratch);
    struct map groups = {0};
    struct map no_cuda = {0};
    FOR_EACH (result, results) {
        if (result->superseded || cell_is_audited(&result->cell))
            continue;
        SCRATCH_ARENA(keys);
        struct results *list = NULL;
        if (cell_lacks(&result->cell, AXIS_DRIVER)) {
            list = MAP_AT(scratch, &no_cuda, place_of(keys, result), struct results);
        } else if (*result->libcuda_version) {
            const char *order =
                arena_printf(keys, "%s %s %s", host_order(keys, result), driver_label(keys, result),
                             allocator_order(keys, result));
            struct group *group = MAP_AT(scratch, &groups, order, struct group);
            group->was_refused |= result->verdict == OUTCOME_UNSUPPORTED;
            list = result->older ? &group->old_failures : &group->current;
        }
        /* A failure stands until its own cell has run again, whatever ran elsewhere. */
        if (list && (!result->older || result->failures))
            PUSH(scratch, list, result);
    }
    struct standings standings = {0};
    map_sort(&groups);
    FOR_EACH_VALUE (struct group, group, groups) {
        if (!group->current.length && !was_ruled_out(group, yardstick))
            continue;
        SORT(group->current, newest_result_first);
        SORT(group->old_failures, newest_result_first);
        const struct results *controls = map_get(&no_cuda, place_of(scratch, newest_of(group)));
        PUSH(arena, &standings, standing_of(arena, group, controls, yardstick));
    }
    return standings;
}
